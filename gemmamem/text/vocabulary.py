"""Counts the stems in a collection of texts, and follows it as texts come and go."""

from collections import Counter
from collections.abc import Iterable, Sequence

from gemmamem.text.languages import stem
from gemmamem.text.terms import Terms, base_form, terms
from gemmamem.text.words import words


class Vocabulary:
    def __init__(self) -> None:
        self._start("")

    def _start(self, language: str) -> None:
        self.stems: dict[str, str] = {}  # Of each word that has been seen, and of its base form.
        self.frequency: Counter[str] = Counter()  # Of each stem.
        self._language = language
        self._texts: Counter[str] = Counter()
        self._terms: dict[str, Terms] = {}

    def cover(self, texts: Sequence[str], language: str) -> None:
        """Count just these texts, all stemmed as `language`. Only those that differ are read."""
        if language != self._language:
            self._start(language)
        old, self._texts = self._texts, Counter(texts)
        self._count(self._texts.items() - old.items(), 1)
        self._count(old.items() - self._texts.items(), -1)

    def _count(self, copies: Iterable[tuple[str, int]], sign: int) -> None:
        joined = "\n".join(text for text, number in copies for _ in range(number))
        for word, number in Counter(words(joined)).items():
            base = base_form(word)
            key = self.stems[word] = self.stems[base] = stem(base, self._language)
            self.frequency[key] += sign * number

    def terms_of(self, text: str) -> Terms:
        if text not in self._terms:
            self._terms[text] = terms(text, language=self._language)
        return self._terms[text]
