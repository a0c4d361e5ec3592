import pytest
from samples import fit_model, format_csv

import nbgui
from nbgui.errors import InputError

TEXTS = ["cash prize", "cash now", "free pills", "cheap pills", "see you", "lunch soon"]
LABELS = ["scam", "scam", "advert", "advert", "ham", "ham"]
MERGE = {"scam": "spam", "advert": "spam"}


@pytest.fixture
def csv_path(write_file):
    return write_file(format_csv([("text", "label"), *zip(TEXTS, LABELS, strict=True)]))


@pytest.mark.parametrize(
    "label_map", [MERGE, {"scam": "advert"}, {"scam": "ham", "ham": "scam"}, {"scam": "advert", "advert": "other"}]
)
@pytest.mark.parametrize("is_file", [False, True])
def test_model_equals_one_trained_on_rewritten_labels(csv_path, label_map, is_file):
    model = fit_model("text", *([csv_path] if is_file else [TEXTS, LABELS]), label_map=label_map)
    expected = fit_model("text", TEXTS, [label_map.get(label, label) for label in LABELS])
    assert model.classes == expected.classes
    assert model.predict_proba(TEXTS) == pytest.approx(expected.predict_proba(TEXTS))


def test_saved_model_maps_test_labels_once(csv_path, tmp_path):
    fit_model("text", csv_path, label_map={"scam": "ham", "ham": "scam"}).save(tmp_path / "model")
    model = nbgui.load(tmp_path / "model")
    assert model.predict(["cash"]) == ["ham"]
    assert model.evaluate(csv_path).accuracy == model.evaluate(TEXTS, LABELS).accuracy == 1


def test_flag_merges_classes_in_training_and_test_data(run_cli, csv_path, tmp_path):
    flags = ["--map-label", "scam", "spam", "--map-label", "Advert", "spam"]
    run_cli("train", "text", csv_path, "--test", csv_path, *flags, "--out", tmp_path / "model")
    model = nbgui.load(tmp_path / "model")
    assert (list(model.classes), model.evaluate(csv_path).accuracy) == (["ham", "spam"], 1)


def test_integer_labels_keep_their_type_and_missing_labels_stay_missing():
    model = nbgui.train("table", {"x": list("aabbccc")}, [1, 1, 2, 2, 3, 3, None], label_map={"3": "2"})
    assert (list(model.classes), model.classifier.naive_bayes.class_sizes.tolist()) == ([1, 2], [2, 4])


def test_renaming_can_change_only_the_case(csv_path):
    assert list(fit_model("text", csv_path, label_map={"ham": "Ham"}).classes) == ["advert", "Ham", "scam"]


def test_unknown_class_is_named_in_the_error(csv_path):
    with pytest.raises(InputError, match=r"no class “sacm”.*advert"):
        nbgui.train("text", csv_path, label_map={"sacm": "spam"})


@pytest.mark.parametrize("label_map", ["ab", {"ham": ""}, {"ham": None}, [("ham", "a"), ("ham", "b")], [("ham",)]])
def test_malformed_map_is_rejected(csv_path, label_map):
    with pytest.raises(InputError, match="label_map must be"):
        nbgui.train("text", csv_path, label_map=label_map)
