from tests.extraction.samples import chat


def test_a_long_chat_goes_in_pieces(cli, repo, model):
    model.propose("Likes tea", "I like tea")
    result = cli("extract", chat("filler " * 3000 + "I like tea"))
    assert "piece 3 of 3" in result.stderr and result.stdout.count("Saved") == 1
    assert "I like tea" in model.requests[-1] and max(map(len, model.requests)) < 9000
