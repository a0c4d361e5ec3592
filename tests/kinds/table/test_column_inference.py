import pytest
from samples import format_csv, load_dataset

from nbgui.errors import InputError


def make_visits(id_name, group_count, row_count=120):
    rows = [(f"K{row % group_count}", f"2024-03-{row % 28 + 1:02}", row / 7, "ab"[row % 2]) for row in range(row_count)]
    return format_csv([(id_name, "seen", "pulse", "y"), *rows])


def get_feature_names(dataset):
    return [column.name for column in dataset.examples.columns]


@pytest.mark.parametrize("id_name", ["patient_id", "Subject", "deviceId"])
@pytest.mark.parametrize("is_ignored", [False, True])
def test_id_with_many_small_groups_is_the_default_group(write_file, id_name, is_ignored):
    dataset = load_dataset("table", write_file(make_visits(id_name, 30)), ignore=[id_name] if is_ignored else [])
    assert dataset.column_roles[id_name] == "group"
    assert get_feature_names(dataset) == ["seen", "pulse"]


def test_default_group_is_detected_beyond_the_inference_sample(write_file):
    assert load_dataset("table", write_file(make_visits("id", 15_000, 30_000))).column_roles["id"] == "group"


@pytest.mark.parametrize(
    ("id_name", "group_count", "options", "expected"),
    [
        ("store_id", 10, {}, "categorical"),
        ("city", 30, {}, "categorical"),
        ("patient_id", 120, {}, "ignored"),
        ("patient_id", 30, {"categorical": "patient_id"}, "categorical"),
        ("patient_id", 30, {"group": "seen"}, "categorical"),
    ],
)
def test_other_columns_are_not_default_groups(write_file, id_name, group_count, options, expected):
    dataset = load_dataset("table", write_file(make_visits(id_name, group_count)), **options)
    assert dataset.column_roles[id_name] == expected


def test_group_and_time_order_columns_are_not_features(write_file):
    dataset = load_dataset("table", write_file(make_visits("site", 4)), group="site", time_order=2)
    assert dataset.column_roles == {"site": "group", "seen": "time_order", "pulse": "numeric", "y": "label"}
    assert get_feature_names(dataset) == ["pulse"]


def test_time_order_column_with_a_feature_role_is_a_feature(write_file):
    dataset = load_dataset("table", write_file(make_visits("site", 4)), time_order="seen", numeric="seen")
    assert dataset.column_roles["seen"] == "time_order"
    assert get_feature_names(dataset) == ["site", "seen", "pulse"]


def test_label_column_cannot_be_the_group(write_file):
    with pytest.raises(InputError, match="column y is the label"):
        load_dataset("table", write_file(make_visits("site", 4)), group="y", label="y")


@pytest.mark.parametrize("template", ["{}", "{:03}", "D{}"])
def test_row_numbers_are_ignored_in_a_small_table(write_file, template):
    rows = [(template.format(row + 1), "uv"[row % 2], "ab"[row // 3]) for row in range(6)]
    dataset = load_dataset("table", write_file(format_csv([("trial", "x", "y"), *rows])))
    assert get_feature_names(dataset) == ["x"]


def test_consecutive_integers_are_kept_as_the_only_feature_of_a_small_table(write_file):
    dataset = load_dataset("table", write_file("hours,y\n1,a\n2,a\n3,a\n4,b\n5,b\n"))
    assert get_feature_names(dataset) == ["hours"]


def test_every_ignored_column_has_its_reason(write_file):
    rows = [(row, f"k{row * 7}", "", f"q{row}z", row % 3, row / 7, "ab"[row % 2]) for row in range(30)]
    path = write_file(format_csv([("n", "id", "blank", "token", "deck", "x", "y"), *rows]))
    assert load_dataset("table", path, ignore="deck").notes == (
        "n is ignored (row numbers).",
        "id is ignored (an id or a name for each row).",
        "blank is ignored (no values).",
        "token is ignored (mostly different cells, such as “q0z”, that are not numbers, dates or sentences).",
        "deck is ignored (by your choice).",
    )


@pytest.mark.parametrize(("remarks", "expected"), [(["checked"] * 2, "kind"), (["pass", "fail"], "Remarks")])
def test_trailing_remarks_are_the_label_only_if_they_hold_classes(remarks, expected):
    table = {"size": [row / 7 for row in range(20)], "kind": ["a", "b"] * 10, "Remarks": remarks * 10}
    assert load_dataset("table", table).label_name == expected
