"""The Text tab."""

from fractions import Fraction

from PySide6.QtWidgets import QWidget

from nbgui.formatting import elide_middle
from nbgui.gui.common.plots.charts import BarChart
from nbgui.gui.common.widgets.figure import Figure
from nbgui.gui.tab_spec import SampleDataset, TabSpec, ViewId
from nbgui.gui.text.panel import POSTS_FILE_NAME, POSTS_SAMPLE_MESSAGE, TextPanel
from nbgui.gui.text.words_view import rank_top_words
from nbgui.io.column_role import ColumnRole
from nbgui.io.sheet import Sheet
from nbgui.kinds.text.classifier import TextClassifier
from nbgui.kinds.text.vocabulary_queries import compute_log_ratios
from nbgui.pipeline.options import ReadOptions, TrainingOptions
from nbgui.pipeline.source import DataSource
from nbgui.pipeline.training import TrainingInputs, TrainingRun
lazy from nbgui.gui.common.views.calculation_view import CalculationView
lazy from nbgui.gui.text.words_view import WordsView

MAX_REPORTED_CLASS_COUNT = 6
TEXTBOOK_OPTIONS = TrainingOptions("bag", Fraction(1), smooth_prior=False)


def create_empty_examples(parent: QWidget) -> TrainingInputs:
    sheet = Sheet.from_columns(["label", "text"], [[], []])
    return TrainingInputs(
        DataSource(sheet, read_options=ReadOptions(label="label", text=("text",)), title="New examples")
    )


def build_word_importance_figures(run: TrainingRun) -> list[Figure]:
    classifier = run.classifier
    assert isinstance(classifier, TextClassifier)
    return [
        BarChart(f"Most informative words for {elide_middle(name, 40)}").set_content(
            rank_top_words(classifier, index, compute_log_ratios(classifier, index))
        )
        for index, name in enumerate(classifier.classes[:MAX_REPORTED_CLASS_COUNT])
    ]


TAB_SPEC = TabSpec(
    object_name_prefix="text",
    samples={
        "Six posts (Harrington)": SampleDataset(
            POSTS_FILE_NAME, query=POSTS_SAMPLE_MESSAGE, attribution="From Harrington, Machine Learning in Action."
        ),
        "Spam mails": SampleDataset("spam_mail.csv.gz"),
        "China or Japan (Manning et al.)": SampleDataset(
            "china.csv",
            training_options=TEXTBOOK_OPTIONS,
            query="Chinese Chinese Chinese Tokyo Japan",
            attribution="From Manning, Raghavan and Schütze, Introduction to Information Retrieval, example 13.1.",
        ),
        "Film reviews (Jurafsky and Martin)": SampleDataset(
            "film_reviews.csv",
            training_options=TEXTBOOK_OPTIONS,
            query="predictable with no fun",
            attribution="From Jurafsky and Martin, Speech and Language Processing.",
        ),
    },
    panel_factory=TextPanel,
    panel_height_percent=42,
    views={
        ViewId.CALCULATION: lambda context: CalculationView(context),
        ViewId.WORDS: lambda context: WordsView(context),
    },
    primary_options=("model", "smoothing"),
    build_importance_figures=build_word_importance_figures,
    column_roles=(ColumnRole.TEXT, ColumnRole.IGNORED, ColumnRole.LABEL, ColumnRole.GROUP, ColumnRole.TIME_ORDER),
    create_empty_inputs=create_empty_examples,
    new_action_title="New examples",
)
