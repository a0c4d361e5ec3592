"""The model file schema. The keys are the format: to rename an attribute, give its new name beside the codec."""

from collections.abc import Callable

from nbgui.persistence.codecs import (
    ArrayCodec,
    ChoiceCodec,
    DistinctListCodec,
    Fields,
    IndependentAxesCodec,
    ListCodec,
    ObjectCodec,
    OptionalCodec,
    OptionGroupCodec,
    RangeCodec,
    ScalarCodec,
    SortedListCodec,
    SparseMatrixCodec,
    UnionCodec,
)
from nbgui.pipeline.options import TrainingOptions
lazy from nbgui.bayes.bins import CategoryAxis, IntervalAxis
lazy from nbgui.bayes.clusters import ClusterMixture
lazy from nbgui.bayes.discriminant import SparseGaussian
lazy from nbgui.bayes.histograms import Histogram
lazy from nbgui.bayes.likelihoods import Bernoulli, Categorical, Gaussian
lazy from nbgui.bayes.mixture import BernoulliMixture
lazy from nbgui.bayes.model import NaiveBayes
lazy from nbgui.bayes.multinomial import ComplementMultinomial, Multinomial, SparseBernoulli
lazy from nbgui.bayes.student_t import MultivariateStudentT
lazy from nbgui.kinds.digits.outlier_calibration import OutlierCalibration
lazy from nbgui.kinds.digits.pixel_classifier import PixelClassifier
lazy from nbgui.kinds.digits.styles_classifier import StylesClassifier
lazy from nbgui.kinds.table.auto_classifier import AutoClassifier
lazy from nbgui.kinds.table.columns import Column
lazy from nbgui.kinds.table.text_column import TextColumnBlock
lazy from nbgui.kinds.table.textbook_classifier import TextbookClassifier
lazy from nbgui.kinds.text.char_ngrams import CharNgramBlock
lazy from nbgui.kinds.text.classifier import TextClassifier
lazy from nbgui.kinds.text.embeddings import EmbeddingBlock, TokenEmbeddings
lazy from nbgui.kinds.text.vocabulary import Vocabulary
lazy from nbgui.kinds.text.weighting import Calibration
lazy from nbgui.pipeline.queries import Drawing, UserExample

VERSION = 4
# The arrays of a `StyleCounts` in digit_forms.npz, in the order of its fields.
STYLE_COUNT_KEYS = ("feature_count", "style_count", "style_class")

STRING = ScalarCodec(str)
INTEGER = ScalarCodec(int)
BOOLEAN = ScalarCodec(bool)
LABEL = ScalarCodec(str, int, float)
# The ranges include whatever training can produce, and keep every score finite.
INDEX = RangeCodec(0, 2**31, is_integer=True)
SMOOTHING = RangeCodec(1e-12, 1e12, allows_zero=True)
POSITIVE_CONSTANT = RangeCodec(1e-6, 1e6)
WEIGHT = RangeCodec(1e-300, 1e12)  # A weight of 0 would turn the logarithm of a zero count into NaN.
BANDWIDTH = RangeCodec(1e-6, 1, allows_zero=True)
POWER = RangeCodec(0, 1)
FEATURE_VALUES = SortedListCodec(RangeCodec(-1e150, 1e150))
MIN_MISSING_COUNT = OptionalCodec(INDEX, default=0)  # absent before format 4
TEXT_VARIANT = ChoiceCodec("set", "bag", "bernoulli", "complement")


def make_count_codec(*axes: str | int) -> ArrayCodec:
    return ArrayCodec(*axes, is_integer=True, minimum=0)


TRAINING_OPTIONS = OptionGroupCodec(TrainingOptions)
COSTS = ListCodec(ListCodec(LABEL))  # (actual class, predicted class, cost)
PRIORS = OptionalCodec(ListCodec(ListCodec(LABEL)), default=())  # (class, probability); absent before format 4
DRAWING = ObjectCodec(
    lambda: Drawing,
    {
        "strokes": ListCodec(ArrayCodec("points", 2)),
        "picture": ("image", OptionalCodec(make_count_codec(784))),
        "prepared": ("is_preprocessed", BOOLEAN),
        "marks": ("skeletons", ListCodec(ArrayCodec("points", 2))),
    },
)
USER_EXAMPLES = ListCodec(ObjectCodec(lambda: UserExample, {"drawing": DRAWING, "label": LABEL}))

# Likelihood blocks.

BERNOULLI = ObjectCodec(
    lambda: Bernoulli,
    {
        "smoothing": ("alpha", SMOOTHING),
        "counts": ("feature_counts", make_count_codec("features", "classes")),
        "sizes": ("class_sizes", make_count_codec("classes")),
    },
)
MIXTURE = ObjectCodec(
    lambda: BernoulliMixture,
    {
        "smoothing": ("alpha", POSITIVE_CONSTANT),
        "counts": ("feature_counts", make_count_codec("styles", "features")),
        "sizes": ("style_sizes", ArrayCodec("styles", minimum=1)),
        "classes": ("style_classes", make_count_codec("styles")),
    },
)
CATEGORICAL = ObjectCodec(
    lambda: Categorical,
    {"smoothing": ("alpha", SMOOTHING), "counts": ("category_counts", make_count_codec("values", "classes"))},
)
GAUSSIAN = ObjectCodec(
    lambda: Gaussian,
    {
        "sizes": ("class_sizes", make_count_codec("classes")),
        "means": ArrayCodec("classes"),
        "variances": ArrayCodec("classes", minimum=0),
    },
)


def _make_word_block_codec(get_class: Callable[[], type], **extra_fields: ArrayCodec) -> ObjectCodec:
    return ObjectCodec(
        get_class,
        {
            "smoothing": ("alpha", SMOOTHING),
            "counts": ("feature_counts", SparseMatrixCodec("features", "classes")),
            "sizes": ("class_sizes", make_count_codec("classes")),
            **extra_fields,
        },
    )


WORD_BLOCKS = {
    "multinomial": _make_word_block_codec(lambda: Multinomial),
    "complement": _make_word_block_codec(lambda: ComplementMultinomial),
    "word_presence": _make_word_block_codec(lambda: SparseBernoulli),
}
CHAR_NGRAMS = ObjectCodec(
    lambda: CharNgramBlock,
    {
        "keys": make_count_codec("features"),
        "weights": ("feature_weights", ArrayCodec("features")),
        "likelihood": UnionCodec(WORD_BLOCKS),
    },
)
WORD_MEANS = _make_word_block_codec(
    lambda: SparseGaussian, center=ArrayCodec("features"), offsets=ArrayCodec("classes")
)
TOKEN_EMBEDDINGS = ObjectCodec(
    lambda: TokenEmbeddings,
    {
        "tokenizer": ("tokenizer_json", STRING),
        "vectors": ("quantized_vectors", ArrayCodec("tokens", "dimensions", is_integer=True)),
        "scales": ArrayCodec("tokens"),
    },
)
EMBEDDINGS = ObjectCodec(
    lambda: EmbeddingBlock,
    {
        "embeddings": TOKEN_EMBEDDINGS,
        "coefficients": ArrayCodec("dimensions", "classes"),
        "offsets": ArrayCodec("classes"),
    },
)
VOCABULARY = ObjectCodec(
    lambda: Vocabulary, {"words": ListCodec(STRING), "keys": make_count_codec("keys"), "spaced": ("is_spaced", BOOLEAN)}
)
TEXT_COLUMN = ObjectCodec(
    lambda: TextColumnBlock,
    {
        "column": INDEX,
        "variant": TEXT_VARIANT,
        "vocabulary": VOCABULARY,
        "idf": OptionalCodec(ArrayCodec("features")),
        "likelihood": UnionCodec(WORD_BLOCKS),
    },
)

AXES = ListCodec(
    UnionCodec(
        {
            "intervals": ObjectCodec(lambda: IntervalAxis, {"column": INDEX, "edges": FEATURE_VALUES}),
            "categories": ObjectCodec(lambda: CategoryAxis, {"column": INDEX, "values": FEATURE_VALUES}),
        }
    )
)
HISTOGRAM = ObjectCodec(
    lambda: Histogram,
    {
        "axes": AXES,
        "counts": ("cell_counts", make_count_codec("classes", "cells")),
        "bandwidth": BANDWIDTH,
        "smoothing": ("alpha", POSITIVE_CONSTANT),
        "min_missing_count": MIN_MISSING_COUNT,
    },
)
CLUSTERS = ObjectCodec(
    lambda: ClusterMixture,
    {
        "axes": AXES,
        "counts": make_count_codec("bins", "clusters"),
        "cluster_classes": make_count_codec("clusters"),
        "classes": ("class_count", INDEX),
        "bandwidth": BANDWIDTH,
        "smoothing": ("alpha", POSITIVE_CONSTANT),
        "min_missing_count": MIN_MISSING_COUNT,
    },
)
STUDENT_T = ObjectCodec(
    lambda: MultivariateStudentT,
    {
        "columns": ("column_indices", DistinctListCodec(INDEX, "numbers")),
        "limits": ("clip_bounds", ArrayCodec(2, "numbers")),
        "moments": ArrayCodec("classes", "moments", "moments"),
        "smoothing": ("alpha", POSITIVE_CONSTANT),
        "freedom": ("degrees_of_freedom", POSITIVE_CONSTANT),
    },
)

# Models.


def _make_classifier_codec(get_class: Callable[[], type], blocks: UnionCodec, extra_fields: Fields) -> ObjectCodec:
    naive_bayes = ObjectCodec(
        lambda: NaiveBayes,
        {
            "sizes": ("class_sizes", make_count_codec("classes")),
            "prior_smoothing": ("prior_alpha", OptionalCodec(SMOOTHING)),
            "prior_weight": WEIGHT,
            "blocks": ListCodec(blocks, "blocks"),
            "weights": OptionalCodec(ListCodec(WEIGHT, "blocks")),
        },
    )
    return ObjectCodec(
        get_class,
        {
            "classes": DistinctListCodec(LABEL, "classes"),
            "settings": ("options", TRAINING_OPTIONS),
            "label_name": STRING,
            "missing": ("missing_values", OptionalCodec(ListCodec(STRING))),
            "costs": COSTS,
            "priors": PRIORS,
            "bayes": ("naive_bayes", naive_bayes),
            **extra_fields,
        },
    )


PIXEL_CLASSIFIER = _make_classifier_codec(lambda: PixelClassifier, UnionCodec({"bernoulli": BERNOULLI}), {})
STYLES_CLASSIFIER = _make_classifier_codec(
    lambda: StylesClassifier,
    UnionCodec({"mixture": MIXTURE}),
    {
        "pictures": ("mean_images", make_count_codec("styles", 784)),
        "doubt": (
            "outlier_calibration",
            ObjectCodec(
                lambda: OutlierCalibration,
                {
                    "worst_misfit": ("nll_threshold", POSITIVE_CONSTANT),
                    "least_ink": ("min_total_intensity", RangeCodec(0, 1e6)),
                    "lowers_scores": ("is_fitted", BOOLEAN),
                },
            ),
        ),
        "lessons": ("user_examples", USER_EXAMPLES),
        "textbook": ("reference_classifier", IndependentAxesCodec(PIXEL_CLASSIFIER)),
    },
)
TEXT_CLASSIFIER = _make_classifier_codec(
    lambda: TextClassifier,
    UnionCodec(WORD_BLOCKS | {"word_means": WORD_MEANS, "word_parts": CHAR_NGRAMS, "embeddings": EMBEDDINGS}),
    {
        "variant": TEXT_VARIANT,
        "ngrams": RangeCodec(1, 2, is_integer=True),
        "vocabulary": VOCABULARY,
        "idf": OptionalCodec(ArrayCodec("keys")),
        "weights": ("feature_weights", OptionalCodec(ArrayCodec("keys", minimum=0))),
        "calibration": ObjectCodec(
            lambda: Calibration, {"scale": WEIGHT, "length_power": POWER, "spread_power": POWER}
        ),
        "text_names": ("text_column_names", ListCodec(STRING)),
        # These are absent before format 4.
        "normalizes_posts": OptionalCodec(BOOLEAN, default=False),
        "keyword_counts": OptionalCodec(SparseMatrixCodec("keys", "classes")),
        "unlabeled_row_count": OptionalCodec(INDEX, default=0),
    },
)
COLUMN = ObjectCodec(
    lambda: Column,
    {
        "name": STRING,
        "position": INDEX,
        "values": OptionalCodec(DistinctListCodec(STRING)),
        "decimal": OptionalCodec(ChoiceCodec(".", ",")),
        "date_order": OptionalCodec(ChoiceCodec("year first", "month first", "day first")),
        "is_text": BOOLEAN,
        "unit": OptionalCodec(STRING),
    },
)
TEXTBOOK_TABLE_CLASSIFIER = _make_classifier_codec(
    lambda: TextbookClassifier,
    UnionCodec({"categorical": CATEGORICAL, "gaussian": GAUSSIAN, "words": TEXT_COLUMN}),
    {"columns": ListCodec(COLUMN), "names": ("training_column_names", ListCodec(STRING))},
)
AUTO_TABLE_CLASSIFIER = _make_classifier_codec(
    lambda: AutoClassifier,
    UnionCodec({"histogram": HISTOGRAM, "clusters": CLUSTERS, "ellipsoids": STUDENT_T, "words": TEXT_COLUMN}),
    {"columns": ListCodec(COLUMN), "names": ("training_column_names", ListCodec(STRING))},
)

# By data kind, so that saving a model imports no other kind's classifier.
CLASSIFIERS_BY_KIND = {
    "digits": UnionCodec({"pixels": PIXEL_CLASSIFIER, "styles": STYLES_CLASSIFIER}),
    "text": UnionCodec({"words": TEXT_CLASSIFIER}),
    "table": UnionCodec({"columns": TEXTBOOK_TABLE_CLASSIFIER, "weighted_columns": AUTO_TABLE_CLASSIFIER}),
}
CLASSIFIER = UnionCodec({tag: codec for union in CLASSIFIERS_BY_KIND.values() for tag, codec in union.variants.items()})
