"""Words, sentences, stems and similarity, as pure functions. The word lists are in `data/`."""
