"""Counts the stems in a collection of texts, and follows it as texts come and go."""

from collections import Counter
from itertools import chain

from gemmamem.text.terms import stems_of_each


class Vocabulary:
    def __init__(self) -> None:
        self._start("")

    def _start(self, language: str) -> None:
        self.stems: dict[str, tuple[str, ...]] = {}  # Of each text.
        self.frequency: Counter[str] = Counter()  # Of each stem.
        self._language = language

    def cover(self, texts: set[str], language: str) -> None:
        """Keep just these texts, all stemmed as `language`. Only the new ones are read."""
        if language != self._language:
            self._start(language)
        for text in self.stems.keys() - texts:
            for key in self.stems.pop(text):
                self.frequency[key] -= 1
                if not self.frequency[key]:
                    del self.frequency[key]
        new = stems_of_each(texts.difference(self.stems), language)
        self.stems |= new
        self.frequency.update(chain.from_iterable(new.values()))
