import numpy as np
import pytest
from samples import fit_model


@pytest.mark.parametrize("shape", [(44, 60), (60, 150)])
@pytest.mark.parametrize("seed", [1, 2])
def test_confidence_on_noise_is_near_the_prior(shape, seed):
    rng = np.random.default_rng(seed)
    model = fit_model("table", rng.normal(size=shape), np.arange(shape[0]) % 2)
    assert model.predict_proba(rng.normal(size=(300, shape[1]))).max(axis=1).mean() < 0.65


def test_informative_column_among_noise_keeps_its_confidence():
    rng = np.random.default_rng(0)
    labels = np.arange(344) % 2
    rows = rng.normal(size=(344, 60))
    rows[:, 7] += 5 * labels
    probabilities = fit_model("table", rows[:44], labels[:44]).predict_proba(rows[44:])
    assert probabilities[np.arange(300), labels[44:]].mean() > 0.8


def test_column_that_was_rarely_missing_is_left_out_when_missing():
    rng = np.random.default_rng(0)
    labels = np.r_[np.zeros(8, int), rng.integers(2, size=600)]
    table = {"usage": rng.normal(labels), "total": np.r_[np.full(8, np.nan), rng.normal(labels[8:])]}
    explanation = fit_model("table", table, labels).explain({"usage": 2.0, "total": None})
    assert explanation.prediction == 1
    assert "total" not in " ".join(explanation.term_names)


def test_default_model_counts_unlabeled_rows():
    model = fit_model("table", {"x": np.arange(200) / 7}, ["a", "b"] * 15 + [None] * 170)
    assert model.classifier.model_name == "auto"
