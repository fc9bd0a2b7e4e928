from itertools import product

import pytest

from gemmamem.language.similarity import most_similar, similar_pairs


def pairs(*texts):
    return similar_pairs(texts, lambda *_: True)


@pytest.mark.parametrize(
    "prefix",
    [
        "Harbour booking handbook: Payment gateway quirks: ",
        "For files matching `web/checkout/**`, `*.tsx`: ",
        "Read this before touching the payment gateway. ",
        "In harbour-booking, ",
        "**Payment gateway quirks:** ",
        "支付网关注意事项：",
    ],
)
def test_a_shared_prefix_neither_makes_nor_hides_a_pair(prefix):
    said = ["Refunds take two minutes", "Sends no email", "Drops emoji", "Refunds take ten minutes"]
    texts = [prefix + text for text in said]
    assert pairs(*texts) == [(0, 3)]
    assert most_similar(f"{prefix}Costs a fee", texts) == []
    assert most_similar(texts[3], texts[:3]) == [0]


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Staging: Needs the VPN", "Production: Needs the VPN"),
        ("For files matching `*.py`: Sort imports", "For files matching `*.ts`: Sort imports"),
        ("Indent with tabs", "For files matching `*.go`: Indent with tabs"),
        ("In fernshop, squash", "In fernshop, rebase"),
        ("Ports: The shop API listens on 80", "Ports: The shop admin listens on 81"),
        (
            "Run lint, types, the unit suite and the licence audit before a push",
            "Lint before a push",
        ),
        ("Grafana is slow", "Ana administers Grafana"),
    ],
)
def test_a_doubtful_pair_is_not_for_a_person(older, newer):
    assert pairs(older, newer) == []


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("Use npm", "Use pnpm, not npm"),
        ("Tests must not call the real Stripe API", "Always mock Stripe in tests"),
        ("Style: Indent with four spaces", "Style: Indent with two spaces"),
        ("For files matching `*.go`: Indent with tabs", "Indent with tabs"),
        ("Deploys go out every Friday, after lunch", "Deploys go out every Friday, at noon"),
        ("The config needs `retries: 3` for uploads", "The config needs `retries: 5` for uploads"),
    ],
)
def test_a_repeat_or_a_replacement_is(older, newer):
    assert pairs(older, newer) == [(0, 1)]


def test_in_a_long_list_of_like_rules_only_a_pair_that_stands_out_is():
    verbs = ["Never nest", "Never rename", "Do not export", "Avoid duplicating"]
    kinds, things = ["empty", "unused", "global"], ["classes", "enums", "labels", "loops"]
    rules = [" ".join(rule) for rule in product(verbs, kinds, things)]
    assert pairs("Storybook is on port 6006", *rules, "Storybook is on port 7007") == [(0, 49)]
