"""The Table tab."""

import re
from fractions import Fraction

from PySide6.QtWidgets import QWidget

from nbgui.formatting import elide_middle
from nbgui.gui.common.widgets import dialogs
from nbgui.gui.common.widgets.figure import Figure
from nbgui.gui.tab_spec import SampleDataset, TabSpec, ViewId
from nbgui.gui.table.column_plots import ColumnPlot, FeatureImportancePlot, build_effect_chart, build_importance_chart
from nbgui.gui.table.panel import TablePanel
from nbgui.io.column_role import ColumnRole
from nbgui.io.sheet import Sheet
from nbgui.kinds.table.classifier import TableClassifier
from nbgui.kinds.table.feature_importance import FeatureImportance
from nbgui.pipeline.options import ReadOptions, TrainingOptions
from nbgui.pipeline.source import DataSource
from nbgui.pipeline.training import TrainingInputs, TrainingRun
from nbgui.progress import ignore_progress
lazy from nbgui.gui.common.views.calculation_view import CalculationView
lazy from nbgui.gui.table.columns_view import ColumnsView

MAX_REPORTED_EFFECT_COUNT = 4
WATERMELON_QUERY_CATEGORIES = {
    "色泽": "青绿",
    "根蒂": "蜷缩",
    "敲声": "浊响",
    "纹理": "清晰",
    "脐部": "凹陷",
    "触感": "硬滑",
}


def create_empty_table(parent: QWidget) -> TrainingInputs | None:
    names_text = dialogs.ask_text(parent, "New table", "The names of the columns, with the label last:", "X1, X2, Y")
    if names_text is None:
        return None
    names = [name.strip() for name in re.split("[,;\t，]", names_text) if name.strip()]
    names = [*[""] * (2 - len(names)), *names]
    sheet = Sheet.from_columns(names, [[]] * len(names))
    return TrainingInputs(DataSource(sheet, read_options=ReadOptions(label=sheet.column_names[-1]), title="New table"))


def build_column_importance_figures(run: TrainingRun) -> list[Figure]:
    assert isinstance(run.classifier, TableClassifier)
    if run.dataset is None:
        return []
    importance = FeatureImportance.from_classifier(run.classifier, run.dataset, ignore_progress)
    figures: list[Figure] = [
        FeatureImportancePlot("Columns that matter most").set_content(build_importance_chart(importance))
    ]
    for index in importance.plottable_columns[:MAX_REPORTED_EFFECT_COUNT]:
        title = f"Effect of {elide_middle(run.classifier.columns[index].name, 40)}"
        figures.append(ColumnPlot(title).set_content(build_effect_chart(importance, importance.compute_effect(index))))
    return figures


TAB_SPEC = TabSpec(
    object_name_prefix="table",
    samples={
        "Table 4.1 (Li Hang)": SampleDataset(
            "li_hang.csv", query={"X1": "2", "X2": "S"}, attribution="From Li Hang, Statistical Learning Methods."
        ),
        "Penguins": SampleDataset("penguins.csv"),
        "PlayTennis (Mitchell)": SampleDataset(
            "play_tennis.csv",
            training_options=TrainingOptions(smoothing=Fraction(0), smooth_prior=False),
            query={"outlook": "sunny", "temperature": "cool", "humidity": "high", "windy": "TRUE"},
            attribution="From Mitchell, Machine Learning, after Quinlan.",
        ),
        "Watermelons (Zhou Zhihua)": SampleDataset(
            "watermelon.csv",
            training_options=TrainingOptions(smoothing=Fraction(0), smooth_prior=False, sample_variance=True),
            query=WATERMELON_QUERY_CATEGORIES | {"密度": "0.697", "含糖率": "0.46"},
            attribution="From Zhou Zhihua, Machine Learning, data set 3.0.",
        ),
    },
    panel_factory=TablePanel,
    panel_height_percent=42,
    views={
        ViewId.CALCULATION: lambda context: CalculationView(context),
        ViewId.COLUMNS: lambda context: ColumnsView(context),
    },
    primary_options=("model", "smoothing"),
    build_importance_figures=build_column_importance_figures,
    column_roles=(
        ColumnRole.CATEGORICAL,
        ColumnRole.NUMERIC,
        ColumnRole.TEXT,
        ColumnRole.IGNORED,
        ColumnRole.LABEL,
        ColumnRole.GROUP,
        ColumnRole.TIME_ORDER,
    ),
    create_empty_inputs=create_empty_table,
    new_action_title="New table…",
)
