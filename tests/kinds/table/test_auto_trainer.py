import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import PENGUINS_PATH, fit_model, format_csv, generate_texts, load_dataset

import nbgui
from nbgui.bayes.clusters import ClusterMixture
from nbgui.bayes.histograms import Histogram
from nbgui.bayes.student_t import MultivariateStudentT
from nbgui.kinds.table.text_column import TextColumnBlock
from nbgui.progress import CancelledError


def generate_mixed_table(row_count, seed=0):
    """Return a table and 3-class labels that depend on a trend, a correlation, a pair, missing cells and text."""
    rng = np.random.default_rng(seed)
    texts, labels = generate_texts(row_count, seed=seed)
    labels = np.array(labels)
    base = rng.normal(size=row_count)
    first = rng.integers(3, size=row_count)
    second = np.where(rng.random(row_count) < 0.6, (first + labels) % 3, rng.integers(3, size=row_count))
    table = {
        "trend": base + 0.5 * labels,
        "correlated": base + rng.normal(size=row_count) * 0.6,
        "sparse": np.where(rng.random(row_count) < 0.1 + 0.2 * labels, np.nan, rng.normal(size=row_count)),
        "first": np.array(list("abc"))[first],
        "second": np.array(list("xyz"))[second],
        "note": [" ".join(text.split()[:3]).replace("w", "word") for text in texts],
    }
    return table, labels


@pytest.fixture(scope="module")
def mixed_model():
    return nbgui.train("table", *generate_mixed_table(900), text="note", test=generate_mixed_table(300, seed=1))


def test_each_dependency_type_selects_its_block(mixed_model):
    assert {Histogram, MultivariateStudentT, TextColumnBlock} <= set(
        map(type, mixed_model.classifier.naive_bayes.blocks)
    )


def test_interaction_pair_is_an_explanation_term(mixed_model):
    assert "first × second" in mixed_model.explain({"first": "a", "second": "y"}).term_names


def test_auto_is_more_accurate_than_textbook(mixed_model):
    textbook = nbgui.train(
        "table", *generate_mixed_table(900), text="note", model="textbook", test=generate_mixed_table(300, seed=1)
    )
    assert mixed_model.scores.accuracy > textbook.scores.accuracy + 0.05


NUMBERS = st.none() | st.floats(-1e150, 1e150) | st.floats(-3, 3)
CATEGORIES = st.sampled_from([None, "a", "b", "x", "y", "never seen"])


@given(
    NUMBERS,
    NUMBERS,
    NUMBERS,
    CATEGORIES,
    CATEGORIES,
    st.sampled_from(["", "word1 word7 word7", "strange"]),
    st.integers(0, 2),
)
def test_contributions_add_up_to_the_log_odds(mixed_model, trend, correlated, sparse, first, second, note, other_class):
    row = {"trend": trend, "correlated": correlated, "sparse": sparse, "first": first, "second": second, "note": note}
    explanation = mixed_model.explain(row, other_class)
    assert explanation.log_odds == pytest.approx(
        np.log(explanation.confidence / explanation.probabilities[explanation.rival]), abs=1e-6
    )
    assert list(explanation.probabilities.values()) == pytest.approx(mixed_model.predict_proba(row)[0])


def test_contributions_add_up_with_clusters():
    rng = np.random.default_rng(0)
    centers, cluster_indices = rng.integers(2, size=(24, 10)), rng.integers(24, size=500)
    rows = np.where(rng.random((500, 10)) < 0.05, 2, centers[cluster_indices]).tolist()
    model = fit_model("table", rows, cluster_indices % 3, categorical=range(1, 11))
    assert ClusterMixture in map(type, model.classifier.naive_bayes.blocks)
    for row in [*rows[:5], [None, 9, *rows[0][2:]], [9] * 10]:
        explanation = model.explain(row)
        assert explanation.log_odds == pytest.approx(
            np.log(explanation.confidence / explanation.probabilities[explanation.rival])
        )


def test_saved_model_predicts_the_same_probabilities(mixed_model, tmp_path):
    mixed_model.save(tmp_path / "model.nbgui")
    table = generate_mixed_table(50, seed=2)[0]
    assert nbgui.load(tmp_path / "model.nbgui").predict_proba(table) == pytest.approx(mixed_model.predict_proba(table))


@pytest.mark.parametrize(
    ("row_count", "options", "expected"),
    [
        (40, {}, "auto"),
        (39, {}, "textbook"),
        (40, {"smoothing": 1}, "textbook"),
        (40, {"smooth_prior": False}, "textbook"),
        (40, {"sample_variance": True}, "textbook"),
        (4, {"model": "auto"}, "auto"),
    ],
)
def test_default_model_depends_on_row_count_and_options(row_count, options, expected):
    model = nbgui.train("table", {"x": np.arange(row_count) / 7}, np.arange(row_count) % 2, **options)
    assert model.classifier.model_name == expected


@pytest.mark.parametrize(("row_count", "column_count"), [(600, 10), (200, 200)])
def test_noise_scores_at_chance(row_count, column_count):
    rng = np.random.default_rng(0)
    table = np.hstack(
        [rng.normal(size=(row_count, column_count // 2)), rng.integers(6, size=(row_count, column_count // 2))]
    )
    scores = nbgui.train("table", table, rng.integers(2, size=row_count)).scores
    assert abs(scores.accuracy - 0.5) < 3 * 0.5 / np.sqrt(row_count)
    assert scores.log_loss < np.log(2) + 0.04


def test_duplicate_rows_do_not_change_probabilities():
    rng = np.random.default_rng(0)
    labels = np.arange(200) % 2
    rows = rng.normal(size=(200, 4)) + 0.5 * labels[:, None]
    unique_model = fit_model("table", rows, labels)
    triplicate_model = fit_model("table", np.tile(rows, (3, 1)), np.tile(labels, 3))
    assert triplicate_model.predict_proba(rows) == pytest.approx(unique_model.predict_proba(rows))
    assert triplicate_model.classifier.train_row_count == 600


def test_rows_that_repeat_by_chance_are_not_deduplicated():
    model = fit_model("table", [["a"]] * 1000 + [["b"]] * 1000, [0] * 900 + [1] * 100 + [0] * 300 + [1] * 700)
    assert model.predict_proba([["a"], ["b"]])[:, 0] == pytest.approx([0.9, 0.3], abs=0.01)


@pytest.fixture(scope="module")
def phone_model():
    return fit_model("table", {"phone": ["fixed", "mobile", None, None] * 50}, ["yes", "yes", "no", "no"] * 50)


def test_missing_cell_is_evidence(phone_model):
    explanation = phone_model.explain({"phone": None})
    assert explanation.prediction == "no"
    assert explanation.confidence > 0.9
    assert "lacked it too" in explanation.notes[0]


def test_unseen_value_is_not_evidence(phone_model):
    explanation = phone_model.explain({"phone": "fax"})
    assert explanation.confidence == pytest.approx(0.5)
    assert "never seen" in explanation.notes[-1]


def test_integer_codes_are_inferred_as_categories_unless_declared_numeric():
    rng = np.random.default_rng(0)
    codes = rng.integers(100, 250, size=2000)
    labels = rng.integers(2, size=250)[codes]
    assert nbgui.train("table", {"shop": codes}, labels).scores.accuracy > 0.99
    assert nbgui.train("table", {"shop": codes}, labels, numeric="shop").scores.accuracy < 0.8


def test_dictionary_encoded_integers_are_categorical():
    codes = np.arange(300) % 60
    model = fit_model("table", pa.table({"shop": pa.array(codes).dictionary_encode()}), codes < 30)
    assert model.explain({"shop": 70}).confidence == pytest.approx(0.5)


def test_degenerate_columns_and_singleton_class_give_finite_probabilities():
    table = {"empty": [None] * 60, "same": [1.5] * 60, "x": np.r_[np.arange(59) / 7, 1e150]}
    model = nbgui.train("table", table, ["a"] * 30 + ["b"] * 29 + ["c"], numeric="empty")
    assert model.predict([{"x": 1.0}, {"x": 7.0}]) == ["a", "b"]
    assert np.isfinite(model.scores.probabilities).all()


def test_training_reports_progress_stages():
    stages = []
    nbgui.train("table", PENGUINS_PATH, progress=lambda stage, fraction: stages.append(stage))
    assert {"Counting pairs", "Finding similar rows", "Weighing columns"} <= set(stages)


def test_progress_callback_cancels_training():
    def cancel_at_weighting(stage, fraction):
        if stage == "Weighing columns":
            raise CancelledError

    with pytest.raises(CancelledError):
        nbgui.train("table", PENGUINS_PATH, progress=cancel_at_weighting)


def test_prediction_file_lists_the_top_contributing_columns(run_cli, tmp_path):
    model_path = tmp_path / "model.nbgui"
    run_cli("train", "table", PENGUINS_PATH, "--out", model_path)
    run_cli("predict", model_path, PENGUINS_PATH, "--out", tmp_path / "labelled.csv")
    sheet = load_dataset("table", tmp_path / "labelled.csv").get_sheet()
    model = nbgui.load(model_path)
    for row in (0, 3, 200, 300):
        query = dict(zip(sheet.column_names[:-3], sheet.get_row(row), strict=False))
        names, contributions = model.explain(query).get_top_contributions(99)
        expected = [name for name, contribution in zip(names, contributions, strict=True) if contribution > 1e-9][:3]
        assert sheet.get_cell(row, sheet.get_column_index("columns")) == ", ".join(expected)


@pytest.fixture
def leaking_path(write_file):
    rng = np.random.default_rng(0)
    rows = [(rng.normal(), label * rng.uniform(1, 9), label) for label in (rng.random(200) < 0.3) * 1]
    return write_file(format_csv([("noise", "refund", "y"), *rows]))


def test_target_leakage_is_reported(run_cli, leaking_path):
    _, _, stderr = run_cli("train", "table", leaking_path)
    assert "“refund” all but gives the label away" in stderr
    assert "commonest class" not in stderr


def test_baseline_accuracy_is_reported(run_cli, leaking_path):
    _, _, stderr = run_cli("train", "table", leaking_path, "--ignore", "refund")
    assert "commonest class" in stderr
    assert "gives the label away" not in stderr
