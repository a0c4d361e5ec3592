"""Each `OptionSpec` reaches every consumer, and option values are converted or refused."""

import json
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from samples import LI_HANG_PATH, load_mnist

import nbgui
from nbgui.cli.arguments import build_parser
from nbgui.gui.sidebar.read_options import ReadOptionsForm
from nbgui.gui.sidebar.training_options import TrainingOptionControls
from nbgui.kinds.registry import get_data_kind
from nbgui.persistence.codecs import OptionGroupCodec
from nbgui.pipeline.option_types import (
    BooleanType,
    ChoiceType,
    CostsType,
    KeywordsType,
    LabelMapType,
    ListType,
    PriorsType,
)
from nbgui.pipeline.options import OPTION_SPECS, ROLES_BY_OPTION, DecisionOptions, ReadOptions, TrainingOptions
from nbgui.pipeline.source import DataSource
from nbgui.pipeline.training import TrainingInputs
from nbgui.session.input_diff import describe_input_changes
from nbgui.sklearn import DigitClassifier, TableClassifier, TextClassifier

GROUP_CLASSES = {name: group for group in (ReadOptions, TrainingOptions, DecisionOptions) for name in group.get_specs()}
ESTIMATOR_CLASSES = {"digits": DigitClassifier, "text": TextClassifier, "table": TableClassifier}
each_spec = pytest.mark.parametrize("spec", OPTION_SPECS.values(), ids=OPTION_SPECS)


def make_value(spec):
    """Return a valid value other than the default, derived from the spec alone."""
    match spec.value_type:
        case _ if spec.name == "model":
            return "textbook"
        case BooleanType():
            return not spec.default
        case ChoiceType(choices):
            return list(choices.values())[-1]
        case CostsType():
            return (("a", "b", 2.5),)
        case PriorsType():
            return (("a", 0.25), ("b c", 0.5))
        case KeywordsType():
            return (("a", ("x", "y z")), ("-b", ("-1",)))
        case LabelMapType():
            return (("a", "b c"), ("-d", "a"))
        case ListType():
            return ("a", "b c")
    return spec.convert_value("7")


def make_group(spec):
    return GROUP_CLASSES[spec.name](**{spec.name: make_value(spec)})


@each_spec
def test_formatted_arguments_parse_to_the_same_options(spec):
    kind = get_data_kind(spec.kinds[0])
    arguments = build_parser().parse_args(["train", kind.name, "data.csv", *spec.format_arguments(make_value(spec))])
    assert make_group(spec) in kind.parse_options({name: getattr(arguments, name) for name in OPTION_SPECS})


@each_spec
def test_option_is_stored_under_its_public_name(spec):
    codec, options = OptionGroupCodec(GROUP_CLASSES[spec.name]), make_group(spec)
    stored = json.loads(json.dumps(codec.write(options, None)))
    assert codec.read(stored, None, {}) == options
    del stored[spec.name]
    assert codec.read(stored, None, {}) == type(options)() != options


@each_spec
def test_estimators_have_the_declared_parameters(spec):
    kind_names = {name for name, estimator in ESTIMATOR_CLASSES.items() if spec.name in estimator().get_params()}
    assert kind_names == set(spec.kinds) & set(spec.estimator_kinds)


@pytest.mark.parametrize("kind_name", ESTIMATOR_CLASSES)
def test_sidebar_has_a_control_for_each_titled_option(qtbot, kind_name):
    kind = get_data_kind(kind_name)
    qtbot.addWidget(form := ReadOptionsForm(kind, has_sheet=False))
    training_controls = TrainingOptionControls(form, kind).controls
    for control in training_controls.values():
        control.setParent(form)
    expected = {name for name, spec in OPTION_SPECS.items() if spec.title and kind_name in spec.kinds}
    assert {*training_controls, *form.combo_boxes, *form.line_edits} == expected


@pytest.mark.parametrize("spec", TrainingOptions.get_specs().values(), ids=TrainingOptions.get_specs())
def test_changed_training_option_appears_in_the_run_description(spec):
    before = TrainingInputs(DataSource(None))
    (description,) = describe_input_changes(before, replace(before, options=make_group(spec)))
    assert description == spec.describe_value(make_value(spec)) != spec.describe_value(spec.default)


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("threshold", 100.0, 100),
        ("rows", np.int64(5), 5),
        ("ngrams", 2.0, 2),
        ("sample_variance", 1, True),
        ("smooth_prior", np.False_, False),
        ("smoothing", 0.1, Fraction(1, 10)),
        ("separator", "\\t", "\t"),
        ("missing", -1, ("-1",)),
        ("ignore", np.int64(2), (2,)),
        ("keywords", {"a": "x", 1: ["y", " z"], "b": []}, (("a", ("x",)), (1, ("y", "z")))),
        ("keywords", [["a", "x"], ["a", "y", "x"]], (("a", ("x", "y")),)),
        ("stop_words", "the", ("the",)),
    ],
)
def test_equivalent_value_is_converted(name, value, expected):
    converted = getattr(GROUP_CLASSES[name](**{name: value}), name)
    assert (converted, type(converted)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("rows", 0.5),
        ("rows", float("inf")),
        ("folds", 1),
        ("smooth_prior", "no"),
        ("smoothing", -1),
        ("separator", ":"),
        ("label", 1.5),
        ("costs", {(1, -1): -2}),
        ("costs", {"ab": 2}),
    ],
)
def test_invalid_value_raises_an_error_that_names_the_option_and_value(name, value):
    with pytest.raises(ValueError, match=f"^{name} must be") as caught:
        nbgui.train("table", LI_HANG_PATH, **{name: value})
    assert str(caught.value).endswith(f"got {value!r}")


def test_model_trained_with_a_float_threshold_can_be_loaded(tmp_path):
    nbgui.train("digits", *load_mnist(60), model="textbook", threshold=100.0).save(tmp_path / "model")
    assert nbgui.load(tmp_path / "model").classifier.options.threshold == 100


def test_model_with_numpy_classes_in_its_costs_can_be_loaded(tmp_path):
    classes = np.array([1, -1])
    nbgui.train("table", LI_HANG_PATH, costs={tuple(classes): np.float32(2)}).save(tmp_path / "model")
    assert nbgui.load(tmp_path / "model").classifier.loss_matrix.tolist() == [[0, 1], [2, 0]]


@pytest.mark.parametrize(("name", "role"), ROLES_BY_OPTION.items())
@pytest.mark.parametrize("previous_role", ROLES_BY_OPTION.values())
def test_new_role_replaces_the_previous_role_of_the_column(name, role, previous_role):
    assert ReadOptions().with_role("a", previous_role).with_role("a", role) == ReadOptions(**{name: "a"})


@pytest.mark.parametrize("name", ROLES_BY_OPTION)
def test_role_follows_a_renamed_column(name):
    assert ReadOptions(**{name: "a"}).with_renamed_columns({"a": "b"}) == ReadOptions(**{name: "b"})


@pytest.mark.parametrize("name", ROLES_BY_OPTION)
def test_deleted_column_loses_its_role(name):
    assert ReadOptions(**{name: "a"}).with_renamed_columns({"b": "b"}) == ReadOptions()


def test_estimator_rejects_an_option_of_another_kind():
    with pytest.raises(TypeError, match="ngrams"):
        TableClassifier(ngrams=2)
