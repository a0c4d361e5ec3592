import numpy as np
import pytest
from samples import LI_HANG_PATH, fit_model, load_dataset

import nbgui
from nbgui.kinds.table.column_pairs import DecisionSurface, compute_dependences
from nbgui.kinds.table.feature_importance import FeatureImportance
from nbgui.progress import ignore_progress


def compute_importance(data, **options):
    classifier = fit_model("table", data, **options).classifier
    return FeatureImportance.from_classifier(classifier, load_dataset("table", data), ignore_progress)


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=2000)
    weak = rng.normal(size=2000)
    return {
        "noise": rng.normal(size=2000),
        "weak": weak + 0.5 * labels,
        "correlated": 0.8 * weak + 0.6 * rng.normal(size=2000),
        "strong": np.where(rng.random(2000) < 0.05, np.nan, rng.normal(2 * labels)),
        "y": labels,
    }


def test_textbook_effect_is_the_smoothed_log_likelihood_ratio():
    effect = compute_importance(LI_HANG_PATH).compute_effect(0)
    assert effect.counts.tolist() == [[3, 2], [2, 3], [1, 4], [0, 0]]
    expected = np.log(np.array([3, 4, 5]) / 12) - np.log(np.array([4, 3, 2]) / 9)
    assert np.diff(effect.contributions)[:3, 0] == pytest.approx(expected)


@pytest.fixture(scope="module")
def importance(table):
    return compute_importance(table)


def test_columns_are_ranked_by_signal_strength(importance):
    names = importance.classifier.get_column_names(importance.ranked_columns)
    assert (names[0], names[-1]) == ("strong", "noise")


def test_effect_counts_every_row_with_missing_values_last(importance, table):
    effect = importance.compute_effect(3)
    assert effect.counts.sum() == 2000
    assert effect.counts[-1].sum() == np.isnan(table["strong"]).sum()


def test_effect_slope_matches_the_true_log_odds_slope(importance):
    effect = importance.compute_effect(3)
    central_bins = slice(6, 14)
    slope = np.polyfit(effect.bin_centers[central_bins], np.diff(effect.contributions)[central_bins, 0], 1)[0]
    assert slope == pytest.approx(2, abs=0.4)


def test_dependence_is_the_correlation_within_a_class(table):
    strongest, *other_dependences = compute_dependences(compute_importance(table, model="textbook"), ignore_progress)
    assert (strongest.columns, strongest.is_interaction) == ((1, 2), False)
    assert strongest.strength == pytest.approx(0.8, abs=0.05)
    assert max(dependence.strength for dependence in other_dependences) < 0.1


def test_decision_surface_matches_a_two_column_model(table):
    surface = DecisionSurface.from_columns(compute_importance(table, model="textbook"), 3, 0, ignore_progress)
    x_values, y_values = (scale.compute_bin_centers(len(surface.y_pred))[1] for scale in surface.scales)
    pair_model = nbgui.train("table", table, model="textbook", ignore=["weak", "correlated"])
    assert surface.y_pred[40].tolist() == pair_model.predict(
        {"strong": x_values, "noise": np.full(len(x_values), y_values[40])}
    )
    assert surface.gaussians[0].means == pytest.approx([0, 2], abs=0.1)
