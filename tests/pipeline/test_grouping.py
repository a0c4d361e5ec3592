import json

import numpy as np
import pytest
from samples import format_csv, load_mnist
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import nbgui
from nbgui.bayes.splits import find_connected_components, select_effective_sample
from nbgui.errors import InputError


def generate_words(rng, count):
    return ["".join(letters) for letters in rng.choice(list("abcdefghijklmnopqrstuvwxyz"), (count, 6))]


def generate_texts(rng, count, length=10):
    return [" ".join(words) for words in rng.choice(generate_words(rng, 800), (count, length))]


def generate_visits(rng, subject_count=120, visit_count=5):
    """Return a table whose features identify each subject, and whose labels are random for each subject."""
    subjects = np.repeat(np.arange(subject_count), visit_count)
    features = rng.normal(size=(subject_count, 4))[subjects] + rng.normal(0, 0.02, (len(subjects), 4))
    columns = {f"x{index}": feature for index, feature in enumerate(features.T)}
    return {
        "ward": [f"w{subject}" for subject in subjects],
        **columns,
        "label": rng.integers(2, size=subject_count)[subjects],
    }


def test_connected_components_match_scipy():
    edges = np.random.default_rng(0).integers(500, size=(2, 300))
    _, expected = connected_components(coo_array((np.ones(300), tuple(edges)), shape=(500, 500)), directed=False)
    _, first_nodes = np.unique(expected, return_index=True)
    assert find_connected_components(500, edges).tolist() == first_nodes[expected].tolist()


def test_effective_sample_has_one_row_of_each_single_label_group():
    groups = np.repeat(np.arange(10), 4)
    assert groups[select_effective_sample(groups % 2, groups)].tolist() == list(range(10))


def test_effective_sample_keeps_all_rows_if_labels_are_independent_of_groups():
    assert select_effective_sample(np.arange(40) % 2, np.repeat(np.arange(10), 4)).all()


def test_grouped_subjects_with_random_labels_score_at_chance_with_low_confidence():
    scores = nbgui.train("table", generate_visits(np.random.default_rng(0)), "label", group="ward").scores
    assert scores.accuracy < 0.62
    assert scores.confidence.mean() < 0.65
    # Two subjects may be close enough to pass for near-duplicates.
    assert (scores.distinct_row_count, scores.split["group"]) == (pytest.approx(120, abs=2), "ward")
    assert "5-fold cross-validation, grouped by ward" in scores.accuracy_summary


@pytest.mark.parametrize("group_count", [3, 150])
def test_grouped_search_learns_a_real_signal(group_count):
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=600)
    table = {"site": np.arange(600) % group_count, "a": rng.normal(2 * labels), "b": rng.normal(size=600), "y": labels}
    bayes_accuracy = np.mean((table["a"] > 1) == labels)
    assert nbgui.train("table", table, "y", group="site").scores.accuracy == pytest.approx(bayes_accuracy, abs=0.03)


def test_single_group_is_refused():
    with pytest.raises(InputError, match="column site puts all labelled rows in one group"):
        nbgui.train("table", {"site": ["a"] * 30, "x": np.arange(30) / 7, "y": [0, 1] * 15}, "y", group="site")


def test_rows_without_a_group_id_are_independent():
    table = {"site": ["a", "a", "", ""] * 10, "x": np.arange(40) / 7, "z": np.arange(40) / 3, "y": [0, 1] * 20}
    assert nbgui.train("table", table, "y", group="site", model="textbook").scores.distinct_row_count == 21


@pytest.mark.parametrize("varying_count", [1, 2])
def test_table_rows_that_differ_only_in_export_columns_share_a_fold(varying_count):
    rng = np.random.default_rng(0)
    rows = np.hstack([np.tile(rng.normal(size=(150, 6)).round(2), (3, 1)), rng.normal(size=(450, varying_count))])
    scores = nbgui.train("table", rows, np.tile(rng.integers(2, size=150), 3)).scores
    assert (scores.distinct_row_count, scores.split["duplicates"]) == (150, 300)
    assert scores.accuracy < scores.baseline + 0.05
    assert scores.confidence.mean() < scores.baseline + 0.1


def test_table_rows_with_one_altered_cell_share_a_fold():
    rng = np.random.default_rng(0)
    rows = np.tile(rng.normal(size=(200, 8)).round(2), (2, 1))
    rows[np.arange(200), rng.integers(8, size=200)] += 1
    assert nbgui.train("table", rows, np.arange(400) % 2, model="textbook").scores.distinct_row_count == 200


def test_sampled_band_search_finds_all_copies_in_a_large_table():
    rng = np.random.default_rng(0)
    rows = np.hstack([np.tile(rng.normal(size=(10_000, 6)).round(3), (2, 1)), rng.normal(size=(20_000, 1))])
    assert nbgui.train("table", rows, np.arange(20_000) % 2, model="textbook").scores.split["duplicates"] == 10_000


def test_correlated_columns_do_not_make_near_duplicates():
    rng = np.random.default_rng(0)
    rows = np.rint(10 * rng.normal(size=(1000, 1)) + rng.normal(0, 0.7, (1000, 10)))
    scores = nbgui.train("table", rows, np.arange(1000) % 2, model="textbook").scores
    assert scores.distinct_row_count == len(np.unique(rows, axis=0))


@pytest.mark.parametrize("suffix", ["ticket A{number}", "on 2024-03-{copy} at {number}", "{word}"])
def test_texts_that_differ_in_a_suffix_share_a_fold(suffix):
    rng = np.random.default_rng(0)
    names = generate_words(rng, 20)
    texts = [
        f"{text} {suffix.format(number=1000 * copy + index, copy=copy, word=rng.choice(names))}"
        for copy in range(3)
        for index, text in enumerate(generate_texts(np.random.default_rng(1), 150))
    ]
    scores = nbgui.train("text", texts, np.tile(rng.integers(2, size=150), 3)).scores
    assert scores.distinct_row_count == 150
    assert scores.confidence.mean() < 0.65


def test_texts_of_common_words_are_not_near_duplicates():
    rng = np.random.default_rng(0)
    texts = [" ".join(words) for words in rng.choice(generate_words(rng, 20), (300, 25))]
    assert nbgui.train("text", texts, np.arange(300) % 2, model="bag").scores.split["duplicates"] == 0


def test_chain_of_near_duplicates_does_not_form_a_giant_group():
    words = generate_words(np.random.default_rng(0), 240)
    texts = [" ".join(words[start : start + 30]) for start in range(200)]
    scores = nbgui.train("text", texts, np.arange(200) % 2, model="bag").scores
    assert (scores.folds, scores.distinct_row_count) == (5, 200)


def test_near_duplicate_texts_in_a_table_share_a_fold():
    rng = np.random.default_rng(0)
    texts = [f"{text} ref{copy}x{index}" for index, text in enumerate(generate_texts(rng, 100)) for copy in range(3)]
    table = {"note": texts, "size": np.repeat(rng.choice(["s", "l"], 100), 3), "y": np.arange(300) // 3 % 2}
    assert nbgui.train("table", table, "y", text="note", model="textbook").scores.distinct_row_count == 100


def test_pixel_csv_is_grouped_by_a_side_column(write_file):
    images, labels = load_mnist(60)
    header = ["writer", "label", *(f"pixel{index}" for index in range(784))]
    rows = ([f"w{index // 4}", label, *image] for index, (label, image) in enumerate(zip(labels, images, strict=True)))
    path = write_file(format_csv([header, *rows]))
    assert nbgui.train("digits", path, model="textbook", group="writer").scores.distinct_row_count == 15


@pytest.mark.parametrize("option", ["group", "time_order"])
@pytest.mark.parametrize("kind", ["digits", "text"])
def test_split_option_without_its_column_is_refused(kind, option):
    examples = load_mnist(4)[0] if kind == "digits" else ["a b", "c d", "e f", "g h"]
    with pytest.raises(InputError, match="there is no column “writer”"):
        nbgui.train(kind, examples, [0, 1, 0, 1], **{option: "writer"})


def test_json_reports_the_split(run_cli, write_file):
    table = generate_visits(np.random.default_rng(0), 30, 2)
    path = write_file(format_csv([list(table), *zip(*table.values(), strict=True)]))
    result = json.loads(run_cli("train", "table", path, "--group", "ward", "--json")[1])
    assert result["split"] == {"method": "k_fold", "group": "ward", "time_order": None, "duplicates": 30}


@pytest.mark.parametrize("rare_count", [1, 2, 3, 4])
def test_holdout_scores_a_rare_class(rare_count):
    labels = np.repeat(["a", "b"], [rare_count, 5500])
    scores = nbgui.train(
        "table", np.random.default_rng(0).normal(size=(len(labels), 3)), labels, model="textbook"
    ).scores
    assert (scores.split["method"], scores.support[0]) == ("holdout", 1)
    assert scores.macro_f1 < 0.51


def generate_signed_texts(rng, column_name):
    """Return five texts by each of 80 users, which end in the user's signature and have the user's random label."""
    users = np.repeat(np.arange(80), 5)
    signatures = generate_words(rng, 80)
    texts = [f"{text} {signatures[user]}" for text, user in zip(generate_texts(rng, 400, 6), users, strict=True)]
    return {column_name: [f"u{user}" for user in users], "text": texts, "label": rng.permutation(80)[users] % 2}


@pytest.mark.parametrize(("column_name", "options"), [("user_id", {}), ("sender", {"group": "sender"})])
def test_text_sheet_is_grouped_by_its_id_column(column_name, options):
    scores = nbgui.train("text", generate_signed_texts(np.random.default_rng(0), column_name), **options).scores
    assert (scores.split["group"], scores.distinct_row_count) == (column_name, 80)
    assert scores.accuracy < 0.6
    assert scores.confidence.mean() < 0.65


def test_text_column_cannot_be_the_group():
    with pytest.raises(InputError, match="cannot also split the rows"):
        nbgui.train("text", generate_signed_texts(np.random.default_rng(0), "sender"), text="text", group="text")


def test_table_is_grouped_by_its_id_column_by_default():
    table = generate_visits(np.random.default_rng(1))
    scores = nbgui.train("table", {"patient_id": table.pop("ward"), **table}).scores
    assert (scores.split["group"], scores.distinct_row_count) == ("patient_id", 120)


def test_table_rows_that_differ_in_missing_cells_share_a_fold():
    rng = np.random.default_rng(0)
    rows = np.tile(rng.normal(size=(100, 8)).round(2), (3, 1))
    rows[np.arange(300), rng.integers(8, size=300)] = np.nan
    assert nbgui.train("table", rows, np.arange(300) % 2, model="textbook").scores.distinct_row_count == 100


def test_table_rows_that_differ_in_a_timestamp_and_a_channel_share_a_fold():
    rng = np.random.default_rng(0)
    rows = np.column_stack([np.tile(rng.normal(size=(100, 6)), (4, 1)), rng.random(400), rng.integers(3, size=400)])
    assert nbgui.train("table", rows, np.arange(400) % 2, model="textbook").scores.distinct_row_count == 100


def test_large_grouped_table_with_random_labels_has_low_confidence():
    scores = nbgui.train("table", generate_visits(np.random.default_rng(0), 40_000, 3), "label", group="ward").scores
    assert scores.confidence.mean() < 0.55
