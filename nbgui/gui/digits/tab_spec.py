"""The Digits tab."""

from nbgui.gui.digits.heatmaps_view import HeatmapsView, build_heatmaps_figure
from nbgui.gui.digits.panel import DigitsPanel
from nbgui.gui.tab_spec import SampleDataset, TabSpec, ViewId
from nbgui.kinds.digits.drawing_set import create_drawing_source, is_editable
from nbgui.pipeline.training import TrainingInputs
lazy from nbgui.gui.common.views.calculation_view import CalculationView
lazy from nbgui.gui.digits.drawings_view import DrawingsView
lazy from nbgui.gui.digits.styles_view import StylesView

TAB_SPEC = TabSpec(
    object_name_prefix="digit",
    samples={"MNIST digits": SampleDataset("mnist_train.csv.gz", "mnist_test.csv.gz")},
    panel_factory=DigitsPanel,
    panel_height_percent=55,
    views={
        ViewId.HEATMAPS: HeatmapsView,
        ViewId.STYLES: lambda context: StylesView(context),
        ViewId.CALCULATION: lambda context: CalculationView(context),
        ViewId.DRAWINGS: lambda context: DrawingsView(context),
    },
    primary_options=("model",),
    build_importance_figures=lambda run: [build_heatmaps_figure(run)],
    create_empty_inputs=lambda _: TrainingInputs(create_drawing_source()),
    new_action_title="New drawings",
    view_conditions={ViewId.DRAWINGS: lambda session: is_editable(session.source)},
)
