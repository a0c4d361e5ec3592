import math
import weakref
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import fit_model, generate_inflected_texts, load_dataset
from scipy.sparse import csr_array
from scipy.stats import chisquare
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.preprocessing import normalize

import nbgui
from nbgui.kinds.text.char_ngrams import CharNgramBlock, CharNgramFeatures, extract_char_ngrams
from nbgui.pipeline.predictions import Predictions
from nbgui.progress import ignore_progress

QUERY = "the Borish qqqq borish"


def list_expected_ngrams(word):
    return [f"\n{word}\n"[start : start + 4] for start in range(len(word) - 1)] if 3 <= len(word) <= 40 else []


@pytest.fixture(scope="module")
def model():
    return fit_model("text", *generate_inflected_texts(300))


@given(st.lists(st.text("abñж好", max_size=45), max_size=8))
def test_extract_char_ngrams_matches_sliding_window(words):
    keys, word_ngrams = extract_char_ngrams(words)
    names = [key.tobytes().decode("utf-16-le") for key in keys]
    actual = [+Counter(dict(zip(names, row, strict=True))) for row in word_ngrams.toarray()]
    assert actual == [Counter(list_expected_ngrams(word)) for word in words]


@pytest.mark.parametrize("variant", ["set", "complement"])
def test_block_matches_scikit_learn(variant):
    texts, labels = generate_inflected_texts(120)
    labels, train_mask = np.unique(labels, return_inverse=True)[1], np.arange(120) < 90
    counts = (vectorizer := CountVectorizer()).fit_transform(texts).astype(float)
    words = list(vectorizer.get_feature_names_out())
    ngram_features = CharNgramFeatures(csr_array(counts), *extract_char_ngrams(words))
    block = CharNgramBlock.fit(ngram_features[train_mask], labels[train_mask], 3, variant)

    dense = counts.toarray()
    values = dense > 0 if variant == "set" else normalize(np.log(np.maximum(dense, 1)) + (dense > 0))
    features = values @ CountVectorizer(analyzer=list_expected_ngrams).fit_transform(words).toarray()
    features = features[:, features[train_mask].any(axis=0)]
    oracle = (MultinomialNB if variant == "set" else ComplementNB)(alpha=0.3)
    oracle.fit(features[train_mask], labels[train_mask])
    totals = oracle.feature_count_
    chi2 = chisquare(totals, np.outer(totals.sum(axis=1), totals.sum(axis=0)) / totals.sum()).statistic
    expected = (features[~train_mask] * (chi2**0.25 + 1e-3)) @ oracle.feature_log_prob_.T
    from_words = block.encode(csr_array(counts)[~train_mask], words, variant, ignore_progress)
    for encoded in (from_words, block.encode_features(ngram_features[~train_mask], variant)):
        np.testing.assert_allclose(block.compute_log_likelihood(encoded), expected, rtol=1e-6)


def test_search_selects_char_ngrams_for_inflected_words(model):
    queries, labels = generate_inflected_texts(300, seed=1)
    word_model = nbgui.train("text", *generate_inflected_texts(300), model="set")
    assert "character n-grams" in model.classifier.description
    assert model.evaluate(queries, labels).accuracy > word_model.evaluate(queries, labels).accuracy + 0.3


def test_short_words_give_no_char_ngram_block():
    assert fit_model("text", ["好吃 ok", "难吃 no"] * 30, ["a", "b"] * 30).classifier.char_ngram_block is None


def test_unknown_word_contributes_through_known_ngrams(model):
    explanation = model.explain(QUERY)
    assert explanation.prediction == "dull"
    assert "qqqq" not in explanation.contributions
    odds = explanation.confidence / explanation.probabilities[explanation.rival]
    assert explanation.log_odds == pytest.approx(math.log(odds))


def test_highlights_split_unknown_word_contribution_between_occurrences(model):
    explanation = model.explain(QUERY)
    *_, contributions, is_in_vocabulary = zip(*model.classifier.compute_highlights(QUERY, explanation), strict=True)
    half = pytest.approx(explanation.contributions["borish"] / 2)
    assert is_in_vocabulary == (True, False, False, False)
    assert contributions[1:] == (half, 0, half)
    assert sum(contributions) == pytest.approx(explanation.term_values.sum())


def test_known_ngrams_without_known_words_give_no_prediction(model):
    assert model.predict(["borish", "", "!"]) == [None, None, None]


def test_output_words_match_top_contributions(model):
    queries = generate_inflected_texts(20, seed=2)[0]
    dataset = load_dataset("text", queries, model, require_labels=False)
    sheet = Predictions.from_dataset(model.classifier, dataset, ignore_progress).combined_sheet
    for text, top_words in zip(queries, sheet.columns[-1].to_pylist(), strict=True):
        explanation = model.explain(text)
        contributions = dict(zip(explanation.term_names, explanation.term_values, strict=True))
        top_values = sorted((value for value in contributions.values() if value > 1e-9), reverse=True)[:3]
        assert [contributions[name] for name in top_words.split(", ") if name] == pytest.approx(top_values)


def test_save_and_load_preserve_probabilities(model, tmp_path):
    model.save(tmp_path / "model")
    queries = generate_inflected_texts(20, seed=2)[0]
    assert (nbgui.load(tmp_path / "model").predict_proba(queries) == model.predict_proba(queries)).all()


def test_scores_are_finite_without_smoothing():
    unsmoothed = nbgui.train("text", *generate_inflected_texts(300), smoothing=0, folds=2)
    assert unsmoothed.classifier.char_ngram_block
    assert unsmoothed.predict_proba(["the borish"]).sum() == pytest.approx(1)


def test_classifier_has_no_reference_cycle_after_explain():
    trained = nbgui.train("text", *generate_inflected_texts(60))
    trained.explain("the borish")
    reference = weakref.ref(trained.classifier)
    del trained
    assert reference() is None
