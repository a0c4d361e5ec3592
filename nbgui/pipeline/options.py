"""The declaration of every option. This module imports no numpy, because `--help` reads it."""

# `make_option_field` returns a dataclass field.
# ruff: noqa: RUF009

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from typing import Any, Self

from nbgui.formatting import format_count, format_list
from nbgui.io.column_role import ColumnRole
from nbgui.pipeline.model_specs import MODELS_BY_KIND
from nbgui.pipeline.option_spec import OptionGroup, OptionSpec, make_option_field
from nbgui.pipeline.option_types import (
    BooleanType,
    CellType,
    ChoiceType,
    ColumnName,
    ColumnType,
    Costs,
    CostsType,
    IntegerType,
    Keywords,
    KeywordsType,
    LabelMap,
    LabelMapType,
    ListType,
    NameOrPathType,
    Priors,
    PriorsType,
    SmoothingType,
    StringType,
    WordType,
)

__all__ = [
    "DEFAULT_DECISION_OPTIONS",
    "DEFAULT_EMBEDDING_MODEL",
    "ENCODINGS",
    "OPTION_SPECS",
    "ROLES_BY_OPTION",
    "TRAINING_ONLY_OPTIONS",
    "Costs",
    "DecisionOptions",
    "Keywords",
    "LabelMap",
    "Priors",
    "ReadOptions",
    "TrainingOptions",
    "parse_costs",
    "parse_priors",
    "parse_smoothing",
]

DEFAULT_EMBEDDING_MODEL = "minishlab/potion-base-8M"
ENCODINGS = ("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "gb18030", "big5", "cp932", "cp949")
_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
_YES_OR_NO = {"yes": True, "no": False}
ROLES_BY_OPTION = {
    "label": ColumnRole.LABEL,
    "group": ColumnRole.GROUP,
    "time_order": ColumnRole.TIME_ORDER,
    "text": ColumnRole.TEXT,
    "ignore": ColumnRole.IGNORED,
    "categorical": ColumnRole.CATEGORICAL,
    "numeric": ColumnRole.NUMERIC,
}
_TEXTBOOK_ONLY = {"digits": ("textbook",), "table": ("textbook",)}


def _make_role_field(purpose: str) -> Any:
    return make_option_field(
        ListType(ColumnType()), default=(), help=f"columns to {purpose}", kinds=("table",), is_training_only=True
    )


def _make_label_map_field() -> Any:
    return make_option_field(
        LabelMapType(),
        default=(),
        help="rename a class, or merge it into another, in test data too; may be repeated",
        estimator_kinds=(),
        custom_flag="--map-label",
        formatter=lambda value: format_list([f"{old} as {new}" for old, new in value], 3) or "no renamed classes",
    )


def _describe_keywords(keywords: Keywords) -> str:
    words = [word for _, class_words in keywords for word in class_words]
    return f"keywords {format_list(words, 5)}" if words else "no keywords"


@dataclass(frozen=True)
class ReadOptions(OptionGroup):
    """How to read a file. An option that is None or empty is inferred."""

    header: bool | None = make_option_field(
        BooleanType(),
        default=None,
        help="whether the first row names the columns",
        estimator_kinds=(),
        title="Header",
        tooltip="Whether the first row names the columns.",
        presets=_YES_OR_NO,
    )
    separator: str | None = make_option_field(
        ChoiceType(_SEPARATORS, aliases={"\\t": "\t"}),
        default=None,
        help="comma, semicolon, tab, pipe or space",
        estimator_kinds=(),
        metavar="NAME",
        title="Separator",
        tooltip="The character between the cells of a row.",
        presets=_SEPARATORS,
    )
    encoding: str | None = make_option_field(
        StringType(),
        default=None,
        help="such as utf-8, gbk or shift_jis",
        estimator_kinds=(),
        metavar="NAME",
        title="Encoding",
        tooltip="The file's character encoding.",
        presets={name: name for name in ENCODINGS},
    )
    sheet: str | int | None = make_option_field(
        ColumnType(),
        default=None,
        help="the worksheet, by name or by number from 1",
        estimator_kinds=(),
        metavar="NAME",
        title="Worksheet",
        tooltip="The worksheet of a workbook, by name or by number from 1.",
    )
    decimal: str | None = make_option_field(
        ChoiceType({".": ".", ",": ","}),
        default=None,
        help=". or ,",
        kinds=("table",),
        is_accepted_by_all_kinds=True,
        metavar="MARK",
        title="Decimal",
        tooltip="The mark before the fraction of a number.",
        presets={"point": ".", "comma": ","},
    )
    date_order: str | None = make_option_field(
        ChoiceType({"day-first": "day first", "month-first": "month first"}),
        default=None,
        help="day-first or month-first, for dates such as 02/11/2023",
        kinds=("table",),
        is_accepted_by_all_kinds=True,
        metavar="ORDER",
        title="Date order",
        tooltip="Whether the day or the month comes first in a date such as 02/11/2023.",
        presets={"day-first": "day first", "month-first": "month first"},
    )
    missing: tuple[str, ...] | None = make_option_field(
        ListType(CellType()),
        default=None,
        help="the cells that mean no value, besides empty ones",
        estimator_kinds=("table",),
        metavar="VALUE",
        title="Missing",
        tooltip="The cells that mean “no value” besides empty ones, separated by semicolons.",
        placeholder="?; NA; N/A; NaN",
    )
    transposed: bool | None = make_option_field(
        BooleanType(),
        default=None,
        help="images are stored column by column (default: if the file's name starts with emnist)",
        kinds=("digits",),
        title="Transposed",
        tooltip="Whether images are stored column by column, as EMNIST's are.",
        presets=_YES_OR_NO,
    )
    label: ColumnName | None = make_option_field(
        ColumnType(),
        default=None,
        help="the column of labels",
        estimator_kinds=(),
        title="Label",
        tooltip="The label's column, by name or number from 1.",
    )
    text: tuple[ColumnName, ...] = make_option_field(
        ListType(ColumnType(), is_variadic=False),
        default=(),
        help="a column of text; may be repeated",
        kinds=("text", "table"),
    )
    ignore: tuple[ColumnName, ...] = _make_role_field("leave out")
    categorical: tuple[ColumnName, ...] = _make_role_field("treat as categorical")
    numeric: tuple[ColumnName, ...] = _make_role_field("treat as numeric")
    group: ColumnName | None = make_option_field(
        ColumnType(),
        default=None,
        help="rows with the same value in this column share a fold; the column is not a feature",
        estimator_kinds=(),
        is_training_only=True,
    )
    time_order: ColumnName | None = make_option_field(
        ColumnType(),
        default=None,
        help="every scored row is later, by this column, than the rows that its model was trained on",
        estimator_kinds=(),
        is_training_only=True,
    )
    label_map: LabelMap = _make_label_map_field()  # a copy of the training option, which applies during reading

    @classmethod
    @cache
    def get_specs(cls) -> Mapping[str, OptionSpec]:
        return {name: spec for name, spec in super().get_specs().items() if name not in TrainingOptions.get_specs()}

    @property
    def layout_options(self) -> ReadOptions:
        """Only the options that determine how the file is split into cells."""
        return ReadOptions(self.header, self.separator, self.encoding, self.sheet)

    def with_role(self, column: str, role: ColumnRole | str) -> Self:
        """Make `role`, or the role of the option with that name, the only role of `column`."""
        changes: dict[str, Any] = {}
        for name, option_role in ROLES_BY_OPTION.items():
            value, is_assigned = getattr(self, name), role in (option_role, name)
            if isinstance(value, tuple):
                other_columns = tuple(other for other in value if other != column)
                changes[name] = (*other_columns, column) if is_assigned else other_columns
            elif is_assigned or value == column:
                changes[name] = column if is_assigned else None
        return replace(self, **changes)

    def with_renamed_columns(self, new_names: Mapping[str, str]) -> Self:
        """Move each role to its column's new name. A column that is not a key of `new_names` loses its role."""
        changes: dict[str, Any] = {}
        for name in ROLES_BY_OPTION:
            if isinstance(value := getattr(self, name), tuple):
                changes[name] = tuple(new_names[column] for column in value if column in new_names)
            elif value:
                changes[name] = new_names.get(str(value))
        return replace(self, **changes)


@dataclass(frozen=True)
class TrainingOptions(OptionGroup):
    """How to train and score. An option that is None is chosen from the data."""

    model: str | None = make_option_field(
        StringType(),
        default=None,
        help="; ".join(f"{kind_name}: {', '.join(models)}" for kind_name, models in MODELS_BY_KIND.items()),
        metavar="NAME",
        title="Model",
    )
    smoothing: Fraction | None = make_option_field(
        SmoothingType(),
        default=None,
        help="λ, added to every count, such as 0, 0.5 or 1/3 (default 1; auto chooses)",
        models=_TEXTBOOK_ONLY,
        metavar="L",
        title="Smoothing",
        formatter=lambda value: "the default λ" if value is None else f"λ = {value}",
    )
    smooth_prior: bool = make_option_field(
        BooleanType(),
        default=True,
        help="add λ to the class counts too (default)",
        models=_TEXTBOOK_ONLY,
        title="Smooth the prior",
        tooltip="Add λ to the class counts too, as Li Hang and Weka do; most books do not.",
        formatter=lambda value: "prior smoothed" if value else "prior not smoothed",
    )
    folds: int | None = make_option_field(
        IntegerType(minimum=2),
        default=None,
        help="score by K-fold cross-validation, at any size",
        estimator_kinds=(),
        metavar="K",
        title="Folds",
        tooltip="Score by cross-validation with this number of folds.",
        presets={str(count): count for count in (2, 3, 5, 10, 20)},
    )
    rows: int | None = make_option_field(
        IntegerType(minimum=2),
        default=None,
        help="learn from a stratified sample of N rows",
        estimator_kinds=(),
        metavar="N",
        title="Rows",
        tooltip="Train on a sample with this number of rows.",
        presets={f"{count:,}": count for count in (10, 100, 1000, 10_000)},
        placeholder="all",
        formatter=lambda value: format_count(value, "training row") if value else "all rows",
    )
    threshold: int = make_option_field(
        IntegerType(minimum=0, maximum=254),
        default=128,
        help="the textbook model's ink is above N (default 128)",
        kinds=("digits",),
        models=_TEXTBOOK_ONLY,
        metavar="N",
        title="Threshold",
        tooltip="For the textbook model, a pixel is ink if its value is above this.",
    )
    extra_forms: bool | None = make_option_field(
        BooleanType(),
        default=None,
        help="also learn crossed 7s, hooked 9s and such (default: only for the bundled digits)",
        kinds=("digits",),
        models={"digits": ("styles",)},
        title="Extra forms",
        tooltip="Also teach the styles model handwriting that MNIST lacks, such as crossed 7s.",
    )
    ngrams: int | None = make_option_field(
        ChoiceType({"1": 1, "2": 2}),
        default=None,
        help="words, or words and pairs",
        kinds=("text",),
        title="Features",
        tooltip="A pair is two words in a row.",
        presets={"words": 1, "words and pairs": 2},
        formatter={None: "features chosen for you", 1: "words", 2: "words and pairs"}.get,
    )
    tokens: str | None = make_option_field(
        ChoiceType({"spaces": "spaces", "characters": "characters"}),
        default=None,
        help="the words of scripts such as Chinese",
        kinds=("text",),
        title="Chinese",
        tooltip="In scripts such as Chinese, split words at spaces, or use each character and each pair of them.",
        presets={"by spaces": "spaces", "by characters": "characters"},
    )
    punctuation: bool = make_option_field(
        BooleanType(),
        default=True,
        help="whether symbols such as ! and $ are tokens (default); without them, only words and numbers are",
        kinds=("text",),
        title="Punctuation",
        tooltip="Count symbols such as !, $ and emoji as tokens. Most books drop them.",
    )
    embeddings: str | None = make_option_field(
        NameOrPathType(),
        default=None,
        help="add word meanings to auto, from a static embedding model: a directory, or a name on Hugging Face such as "
        f"{DEFAULT_EMBEDDING_MODEL}, which is downloaded once",
        kinds=("text",),
        models={"text": ("auto",)},
        metavar="MODEL",
        formatter=lambda value: f"word meanings from {value}" if value else "no word meanings",
    )
    keywords: Keywords = make_option_field(
        KeywordsType(),
        default=(),
        help="these words indicate the class; may be repeated; no label column is then required",
        kinds=("text",),
        custom_flag="--keyword",
        formatter=_describe_keywords,
    )
    stop_words: tuple[str, ...] = make_option_field(
        ListType(WordType()),
        default=(),
        help="words to ignore",
        kinds=("text",),
        metavar="WORD",
        formatter=lambda value: f"stop words {format_list(value, 5)}" if value else "no stop words",
    )
    sample_variance: bool = make_option_field(
        BooleanType(),
        default=False,
        help="Gaussians divide by n − 1, not n",
        kinds=("table",),
        models=_TEXTBOOK_ONLY,
        title="Variance over n − 1",
        tooltip="Gaussians use the sample variance, as many books do.",
    )
    label_map: LabelMap = _make_label_map_field()

    @property
    def exact_smoothing(self) -> Fraction:
        return Fraction(1) if self.smoothing is None else self.smoothing

    @property
    def alpha(self) -> float:
        return float(self.exact_smoothing)

    @property
    def prior_alpha(self) -> float:
        return self.alpha if self.smooth_prior else 0.0


@dataclass(frozen=True)
class DecisionOptions(OptionGroup):
    """The options that apply to a fitted classifier without retraining."""

    costs: Costs = make_option_field(
        CostsType(),
        default=(),
        help="the cost of one kind of misclassification (default 1); may be repeated",
        custom_flag="--cost",
    )
    priors: Priors = make_option_field(
        PriorsType(),
        default=(),
        help="the prior of a class, such as 0.01; may be repeated; the other classes divide the rest as in training",
        custom_flag="--prior",
    )

    def with_overrides(self, overrides: DecisionOptions) -> Self:
        """Replace each cost that `overrides` has, and all priors if it has any, since priors must sum to 1."""
        return replace(self, costs=self.costs + overrides.costs, priors=overrides.priors or self.priors)


DEFAULT_DECISION_OPTIONS = DecisionOptions()
OPTION_SPECS = {**TrainingOptions.get_specs(), **DecisionOptions.get_specs(), **ReadOptions.get_specs()}
TRAINING_ONLY_OPTIONS = frozenset(
    name for name, spec in OPTION_SPECS.items() if spec.is_training_only or name in TrainingOptions.get_specs()
)


def parse_smoothing(value: object) -> Fraction:
    return OPTION_SPECS["smoothing"].convert_value(value)


def parse_costs(value: object) -> Costs:
    return OPTION_SPECS["costs"].convert_value(value)


def parse_priors(value: object) -> Priors:
    return OPTION_SPECS["priors"].convert_value(value)
