from gemmamem.markdown.front_matter import Fences, find_front_matter


def test_front_matter_runs_from_fence_to_fence():
    assert find_front_matter(["--- ", "a: b", "...", "---"]) == Fences(0, 2)
    assert find_front_matter(["---", "a: b", " ---"]) == Fences(0, None)
    assert find_front_matter(["text", "---"]) is None
    assert find_front_matter([]) is None


def test_toml_counts_only_on_request():
    lines = ["+++", "---", "+++"]
    assert find_front_matter(lines) is None
    assert find_front_matter(lines, allow_toml=True) == Fences(0, 2)


def test_leading_space_counts_only_on_request():
    lines = ["", " ---", "a: b", " ---"]
    assert find_front_matter(lines) is None
    assert find_front_matter(lines, allow_leading_space=True) == Fences(1, 3)
    assert find_front_matter([""], allow_leading_space=True) is None
