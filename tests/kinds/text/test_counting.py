"""Vectorized tokenization and counting, checked against the regular expression applied to one text at a time."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nbgui.io.sheet import to_string_array
from nbgui.kinds.text.counting import count_words
from nbgui.kinds.text.tokenizer import iter_token_spans, normalize_token, tokenize_texts
from nbgui.kinds.text.vocabulary import Vocabulary
from nbgui.progress import ignore_progress

# Letters, separators, joiners, symbols, and combining marks that can follow a symbol.
TEXTS = st.lists(st.text("aB7 \n\t,.'’_!#$é\u0301\ufe0f\u20e3\u200b\u00a0好吃👍", max_size=12), min_size=1, max_size=8)


def extract_words(text, is_spaced=False):
    return [normalize_token(text[start:end]) for start, end in iter_token_spans(text, is_spaced)]


def tokenize_in_small_batches(texts, is_spaced=False):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("nbgui.kinds.text.tokenizer.BATCH_BYTES", 50)
        return tokenize_texts(to_string_array(["left out", *texts])[1:], is_spaced, ignore_progress)


def count_expected_features(text):
    words = extract_words(text)
    return Counter([*((word,) for word in words), *pairwise(words)])


def to_named_counts(vocabulary, counts):
    members = zip(*vocabulary.decode_keys(), strict=True)
    names = [tuple(vocabulary.words[word_id] for word_id in pair if word_id >= 0) for pair in members]
    return [+Counter(dict(zip(names, row, strict=True))) for row in counts.toarray()]


@given(TEXTS, st.booleans())
def test_batch_tokenization_matches_per_text_tokenization(texts, is_spaced):
    tokens = tokenize_in_small_batches(texts, is_spaced)
    ids_by_text = [word_ids[start:end] for word_ids, starts in tokens.batches for start, end in pairwise(starts)]
    expected = [extract_words(text, is_spaced) for text in texts]
    assert [[tokens.words[word_id] for word_id in text_ids] for text_ids in ids_by_text] == expected


@given(TEXTS)
def test_fit_transform_counts_unigrams_and_bigrams(texts):
    texts = [*texts, "a"]
    vocabulary, counts = Vocabulary.fit_transform(tokenize_in_small_batches(texts), 2, ignore_progress)
    assert to_named_counts(vocabulary, counts) == [count_expected_features(text) for text in texts]


@given(TEXTS, TEXTS)
def test_count_features_counts_only_known_features(train_texts, test_texts):
    train_texts = [*train_texts, "a"]
    vocabulary, _ = Vocabulary.fit_transform(tokenize_in_small_batches(train_texts), 2, ignore_progress)
    known = set().union(*map(count_expected_features, train_texts))
    expected = [
        Counter({name: count for name, count in count_expected_features(text).items() if name in known})
        for text in test_texts
    ]
    counts = vocabulary.count_features(tokenize_in_small_batches(test_texts), ignore_progress)
    assert to_named_counts(vocabulary, counts) == expected


def test_count_words_supports_cell_indices_beyond_int32():
    max_id = 2**30
    counts = count_words(np.array([max_id, 0, max_id, max_id], np.int32), np.array([0, 1, 1, 4]), max_id + 1)
    assert counts.indptr.tolist() == [0, 1, 1, 3]
    assert counts.indices.tolist() == [max_id, 0, max_id]
    assert counts.data.tolist() == [1, 1, 2]
