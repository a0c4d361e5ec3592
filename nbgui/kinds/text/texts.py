"""The examples of a text dataset."""

from dataclasses import dataclass, field
from string import punctuation
from typing import Self

import numpy as np

from nbgui.bayes.model import Array
from nbgui.io.sheet import StringArray, concatenate_strings
from nbgui.kinds.text.duplicates import find_near_duplicate_texts
from nbgui.kinds.text.posts import normalize_posts
from nbgui.kinds.text.tokenizer import TokenizedTexts, tokenize_texts
from nbgui.progress import Progress, make_batch_slices, map_in_parallel

POST_BATCH_SIZE = 5000


@dataclass(frozen=True, eq=False)
class Texts:
    cells: StringArray
    _tokens: dict[tuple[bool, bool], TokenizedTexts] = field(default_factory=dict)
    _normalized: list[Texts | None] = field(default_factory=list)  # None stands for this object, to avoid a cycle.

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, rows: Array | slice) -> Self:
        return type(self)(self.cells[rows] if isinstance(rows, slice) else self.cells.take(rows))

    def get_tokens(self, is_spaced: bool, progress: Progress, punctuation: bool = True) -> TokenizedTexts:
        """Tokenize on first use and cache the result, which training, scoring and duplicate detection share."""
        if (key := (is_spaced, punctuation)) not in self._tokens:
            self._tokens[key] = tokenize_texts(self.cells, is_spaced, progress, punctuation)
        return self._tokens[key]

    def normalize_posts(self, progress: Progress) -> Texts:
        """Return the normalized texts, which are cached; this object, with its tokens, if none changes."""
        if not self._normalized:
            batches = [self.cells[rows] for rows in make_batch_slices(len(self), POST_BATCH_SIZE)]
            results = map_in_parallel(normalize_posts, batches, progress, "Splitting texts")
            is_unchanged = all(result is batch for result, batch in zip(results, batches, strict=True))
            self._normalized.append(None if is_unchanged else Texts(concatenate_strings(results)))
        return self._normalized[0] or self

    def compute_fingerprints(self, progress: Progress) -> Array:
        """Return a hash of each text's words that ignores order, case, spacing and punctuation."""
        tokens = self.get_tokens(False, progress)
        hashes = np.fromiter(map(hash, tokens.words), np.int64, len(tokens.words))
        hashes[np.isin(hashes, list(map(hash, punctuation)))] = 0
        fingerprints = []
        for word_ids, text_starts in tokens.batches:
            cumulative = np.concatenate([[0], np.cumsum(hashes[word_ids])])
            fingerprints.append(np.diff(cumulative[text_starts]))
        return np.concatenate(fingerprints)

    def find_near_duplicates(self, rows: Array, progress: Progress) -> Array:
        return find_near_duplicate_texts(self.get_tokens(False, progress), rows, progress)

    def get_preview(self, row: int) -> str:
        return str(self.cells[row].as_py())
