"""Estimates what text costs a model, without a tokenizer."""

from collections.abc import Iterable

from gemmamem.text.entries import Entry


def estimate_tokens(text: str) -> int:
    """Count four ASCII characters as a token, and two further UTF-8 bytes as another."""
    further_bytes = len(text.encode(errors="replace")) - len(text)
    return (len(text) + 3) // 4 + (further_bytes + 1) // 2


def tokens_of(entries: Iterable[Entry]) -> int:
    """Estimate what these memories cost, stamps included, in a file that an agent reads."""
    return estimate_tokens("".join(f"- {entry.body} {entry.comment}\n" for entry in entries))
