"""Estimates what text costs a model, without a tokenizer."""


def estimate_tokens(text: str) -> int:
    """Count four ASCII characters as a token, and two further UTF-8 bytes as another."""
    further_bytes = len(text.encode(errors="replace")) - len(text)
    return (len(text) + 3) // 4 + (further_bytes + 1) // 2
