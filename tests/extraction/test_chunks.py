from gemmamem.language.words import estimate_tokens
from tests.extraction.samples import chat


def test_a_long_chat_goes_in_pieces(cli, repo, model):
    model.propose("Likes tea", "I like tea")
    result = cli("extract", chat("filler " * 3000 + "I like tea"))
    assert "piece 3 of 3" in result.stderr and result.stdout.count("Saved") == 1
    assert "I like tea" in model.requests[-1] and max(map(len, model.requests)) < 9000


def test_a_chat_in_chinese_is_cut_by_tokens(cli, repo, model):
    cli("extract", chat("我们的服务每天都在运行。" * 600 + "我喜欢喝茶"))
    assert "我喜欢喝茶" in model.requests[-1] and max(map(estimate_tokens, model.requests)) < 2200
