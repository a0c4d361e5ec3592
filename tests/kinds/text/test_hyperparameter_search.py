import numpy as np
import pytest
from samples import fit_model

import nbgui


def generate_texts(rng, count):
    frequencies = 1 / np.arange(1, 1001)
    word_ids = rng.choice(1000, (count, 15), p=frequencies / frequencies.sum())
    return [" ".join(f"w{word_id}" for word_id in row) for row in word_ids]


@pytest.mark.parametrize("row_count", [2, 10, 39, 200])
def test_random_labels_give_low_confidence(row_count):
    rng = np.random.default_rng(0)
    model = nbgui.train("text", generate_texts(rng, row_count), np.arange(row_count) % 2, model="auto", folds=2)
    assert model.predict_proba(generate_texts(rng, 200)).max(axis=1).mean() < 0.65


def test_random_imbalanced_labels_shrink_to_the_class_prior():
    rng = np.random.default_rng(0)
    model = fit_model("text", generate_texts(rng, 200), np.arange(200) % 5 == 0)
    assert model.predict_proba(generate_texts(rng, 200))[:, 1].mean() == pytest.approx(0.2, abs=0.05)


def test_shrunk_model_explains_its_log_odds_and_survives_saving(tmp_path):
    rng = np.random.default_rng(0)
    model = fit_model("text", generate_texts(rng, 60), np.arange(60) % 3 == 0)
    (query,) = generate_texts(rng, 1)
    model.save(tmp_path / "model.nbgui")
    probabilities = nbgui.load(tmp_path / "model.nbgui").predict_proba([query])[0]
    explanation = model.explain(query)
    assert explanation.prior + sum(explanation.contributions.values()) == pytest.approx(
        np.log(probabilities.max() / probabilities.min())
    )


def test_few_rows_with_a_decisive_word_give_high_confidence():
    rng = np.random.default_rng(0)
    texts = [f"{text} {['awful', 'great'][index % 2]}" for index, text in enumerate(generate_texts(rng, 239))]
    scores = nbgui.train(
        "text", texts[:39], np.arange(39) % 2, model="auto", test=(texts[39:], np.arange(39, 239) % 2)
    ).scores
    assert min(scores.accuracy, scores.confidence.mean()) > 0.85


def test_default_model_counts_unlabeled_rows():
    rng = np.random.default_rng(0)
    model = fit_model("text", {"text": generate_texts(rng, 500), "label": ["a", "b", "b"] * 13 + [""] * 461}, "label")
    assert model.classifier.model_name == "auto"
    assert model.predict_proba(generate_texts(rng, 200)).max(axis=1).mean() < 0.75  # The prior is 2/3.
