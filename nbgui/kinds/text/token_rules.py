"""A model's rules for converting texts to tokens: the tokenizer's settings, post normalization and stop words."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nbgui.bayes.model import Array
from nbgui.kinds.text.posts import normalize_post_with_offsets
from nbgui.kinds.text.texts import Texts
from nbgui.kinds.text.tokenizer import TokenBatch, TokenizedTexts, iter_token_spans, normalize_token
from nbgui.progress import Progress

type Spans = list[tuple[int, int]]


@dataclass(frozen=True)
class TokenRules:
    is_spaced: bool
    punctuation: bool
    normalizes_posts: bool
    stop_words: tuple[str, ...] = ()

    def tokenize_posts(self, texts: Texts, progress: Progress) -> TokenizedTexts:
        texts = texts.normalize_posts(progress) if self.normalizes_posts else texts
        tokens = texts.get_tokens(self.is_spaced, progress, self.punctuation)
        return self._remove_stop_words(tokens) if self.stop_words else tokens

    def split_tokens(self, text: str) -> tuple[Spans, list[str]]:
        """Return the (start, end) in `text` and the normalized form of each token that `tokenize` would give."""
        source, starts, ends = normalize_post_with_offsets(text) if self.normalizes_posts else (text, [], [])
        spans = list(iter_token_spans(source, self.is_spaced, self.punctuation))
        words = [normalize_token(source[start:end]) for start, end in spans]
        if source != text:
            spans = [(starts[start], ends[end - 1]) for start, end in spans]
        if not self.stop_words:
            return spans, words
        word_ids = {word: index for index, word in enumerate(dict.fromkeys(words))}
        batch = TokenBatch(np.array([word_ids[word] for word in words], int), np.array([0, len(words)]))
        indices = np.flatnonzero(~self._mask_stop_tokens(batch, word_ids)).tolist()
        return [spans[index] for index in indices], [words[index] for index in indices]

    @cached_property
    def _stop_phrases(self) -> list[list[str]]:
        """The tokens of each stop word. A word in a script such as Chinese has several, as does a phrase."""
        rules = replace(self, stop_words=())
        return [words for stop_word in self.stop_words if (words := rules.split_tokens(stop_word)[1])]

    def _mask_stop_tokens(self, batch: TokenBatch, word_ids: dict[str, int]) -> Array:
        phrases = [[word_ids.get(word, -1) for word in phrase] for phrase in self._stop_phrases]
        mask = np.isin(batch.word_ids, [phrase[0] for phrase in phrases if len(phrase) == 1])
        for phrase in (phrase for phrase in phrases if len(phrase) > 1):
            starts = np.flatnonzero(batch.word_ids[: batch.text_starts[-1]] == phrase[0])
            text_ends = batch.text_starts[np.searchsorted(batch.text_starts, starts, "right")]
            positions = starts[starts + len(phrase) <= text_ends, None] + np.arange(len(phrase))
            mask[positions[(batch.word_ids[positions] == phrase).all(axis=1)]] = True
        return mask

    def _remove_stop_words(self, tokens: TokenizedTexts) -> TokenizedTexts:
        stop_tokens = {word for phrase in self._stop_phrases for word in phrase}
        word_ids = {word: index for index, word in enumerate(tokens.words) if word in stop_tokens}
        batches, is_used, is_removed = [], np.zeros(len(tokens.words), bool), np.zeros(len(tokens.words), bool)
        for batch in tokens.batches:
            mask = self._mask_stop_tokens(batch, word_ids)
            remaining_ids = batch.word_ids[~mask]
            is_used[remaining_ids] = is_removed[batch.word_ids[mask]] = True
            batches.append((remaining_ids, batch.text_starts - np.flatnonzero(mask).searchsorted(batch.text_starts)))
        new_ids = np.cumsum(is_used, dtype=np.int32) - 1
        return TokenizedTexts(
            [tokens.words[index] for index in np.flatnonzero(is_used).tolist()],
            [TokenBatch(new_ids.take(ids), text_starts) for ids, text_starts in batches],
            tokens.is_spaced,
            tuple(tokens.words[index] for index in np.flatnonzero(is_removed).tolist()),
        )
