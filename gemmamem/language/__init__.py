"""Words, sentences, stems and similarity, as pure functions."""
