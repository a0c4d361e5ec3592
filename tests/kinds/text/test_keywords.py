"""Keywords as pseudo-counts, and training on keywords alone."""

import json

import numpy as np
import pandas as pd
import pytest
from samples import format_csv, generate_texts

import nbgui
from nbgui.kinds.text.vocabulary_queries import compute_log_ratios, compute_typicality, suggest_keywords

TEXTS, LABELS = ["cat sat", "dog ran far"], ["x", "y"]
KEYWORDS = {"pets": ["pets0"], "cars": ["cars0"]}


def generate_topics(count):
    """Return texts and their topics, a quarter of them cars. Each has four of its topic's 30 words."""
    rng, topics = np.random.default_rng(0), ["cars", "pets", "pets", "pets"] * (count // 4)
    return [" ".join(f"{topic}{index}" for index in rng.integers(30, size=4)) for topic in topics], topics


def test_pseudocount_is_added_to_the_count():
    model = nbgui.train("text", TEXTS, LABELS, model="bag", keywords={"x": ["Purr"]})
    explanation = model.explain("purr")
    # Of 6 words, x has 2 + 2 occurrences and y has 3, with λ = 1.
    assert explanation.log_odds == pytest.approx(np.log((3 / 10) / (1 / 9)))
    assert explanation.notes == ("Keywords, with their pseudo-counts: purr (+2 in x).",)


@pytest.mark.usefixtures("two_fold_validation")
@pytest.mark.parametrize("model_name", ["auto", "set", "bag", "bernoulli", "complement"])
@pytest.mark.parametrize("labeled_count", [40, 200])
def test_keyword_favors_its_class_in_a_saved_model(tmp_path, model_name, labeled_count):
    texts, topics = generate_topics(200)
    labels = topics[:labeled_count] + [None] * (200 - labeled_count)
    nbgui.train("text", texts, labels, model=model_name, keywords={"cars": ["pets1", "unseen"]}).save(tmp_path / "m")
    explanation = nbgui.load(tmp_path / "m").explain("pets1 unseen cars1 cars2")
    assert explanation.prediction == "cars"
    assert min(explanation.contributions["pets1"], explanation.contributions["unseen"]) > 0


def test_phrase_does_not_mark_its_words():
    model = nbgui.train("text", TEXTS, LABELS, keywords={"x": ["no dog"]})
    assert model.predict(["no dog", "dog"]) == ["x", "y"]


def test_keywords_alone_recover_the_classes_and_their_frequencies():
    texts, topics = generate_topics(400)
    model = nbgui.train("text", texts, keywords=KEYWORDS, test=(texts, topics))
    assert model.scores.accuracy == 1
    assert model.classifier.estimated_priors == pytest.approx([0.75, 0.25], abs=0.02)


@pytest.mark.parametrize("extra_columns", [{}, {"label": ""}, {"channel": ["web", "app"] * 40}])
def test_command_trains_without_labels(run_cli, write_file, tmp_path, extra_columns):
    frame = pd.DataFrame({"text": generate_topics(80)[0], **extra_columns})
    flags = "--keyword", "pets", "pets0", "pets1", "--keyword", "cars", "cars0", "cars1"
    path, model_path, report_path = write_file(frame.to_csv(index=False)), tmp_path / "model", tmp_path / "report.html"
    assert run_cli("train", "text", path, *flags, "--out", model_path, "--report", report_path)[0] == 0
    assert nbgui.load(model_path).predict(["cars7 cars8", "pets7 pets8"]) == ["cars", "pets"]
    assert json.loads(run_cli("train", "text", path, *flags, "--json")[1])["classes"] == ["pets", "cars"]


def test_keywords_supply_a_class_that_has_no_labels():
    texts, topics = generate_topics(200)
    model = nbgui.train("text", texts, [None, "pets", "pets"] + [None] * 197, keywords={"cars": ["cars0", "cars1"]})
    assert model.evaluate(texts, topics).accuracy > 0.9


def test_missing_labels_are_an_error_without_keywords(write_file):
    with pytest.raises(ValueError, match="has no labels"):
        nbgui.train("text", write_file(format_csv([["text"], *([text] for text in generate_texts(30)[0])])))


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (LABELS, {"keywords": {"z": "cat"}}, "no class “z”"),
        (LABELS, {"keywords": {"x": "..."}}, "has no word"),
        (LABELS, {"keywords": {"x": "cat"}, "stop_words": "CAT"}, "is a stop word too"),
        (None, {"keywords": {"x": "cat"}}, "training needs two"),
        (LABELS, {"keywords": [["x"]]}, "keywords must be"),
    ],
)
def test_invalid_keywords_are_refused(labels, options, message):
    with pytest.raises(ValueError, match=message):
        nbgui.train("text", TEXTS, labels, **options)


def test_suggestions_alternate_classes_and_omit_keywords():
    texts = ["cat cat cat purr purr fur", "dog dog dog bark bark fur"]
    classifier = nbgui.train("text", texts, LABELS, model="bag", keywords={"x": "cat"}).classifier
    assert suggest_keywords(classifier, 3) == [("x", "purr"), ("y", "dog"), ("y", "bark")]


def test_typicality_ranks_a_frequent_word_above_a_rare_exclusive_one():
    texts = ["typo " + "cat " * 300 + "the " * 9000, "cat " * 10 + "the " * 9000]
    classifier = nbgui.train("text", texts, LABELS, model="bag", smoothing=0.01).classifier
    best = np.array([rank(classifier, 0).argmax() for rank in (compute_log_ratios, compute_typicality)])
    assert classifier.vocabulary.get_feature_names(best) == ["typo", "cat"]
