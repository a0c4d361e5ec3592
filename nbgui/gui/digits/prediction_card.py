"""Both digit models' predictions, and the selected model's probabilities, evidence and waterfall chart."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QFrame, QSizePolicy

from nbgui.bayes.model import Array
from nbgui.formatting import elide_middle
from nbgui.gui.common.widgets.factories import (
    describe_widget,
    make_hbox,
    make_heading,
    make_label,
    make_vbox,
    set_margins,
)
from nbgui.gui.common.widgets.figure import QUERY_RESULT_PROPERTY
from nbgui.gui.common.widgets.prediction_panel import EMPTY_EXPLANATION, PredictionHeadline, PredictionPanel
from nbgui.gui.digits.tile_plots import INK_COLORS, TileData, TilePlot
from nbgui.gui.theme import get_pair_colors
from nbgui.kinds.digits import PIXEL_COUNT
from nbgui.kinds.digits.classifier import SegmentedImages
from nbgui.pipeline.data_kind import DataKind
from nbgui.pipeline.explanation import Explanation
from nbgui.pipeline.training import TrainingRun
from nbgui.session.query_result import QueryResult
from nbgui.session.state import Session

EVIDENCE_TOOLTIP = "Each pixel has the colour of the class that it favours: + the prediction, − its rival."
BINARIZED_TOOLTIP = "The pixels above the threshold, which are all that the textbook model sees."
PREDICTION_FONT_SCALE = 3.6


class ModelTile(QFrame):
    """One model's name, prediction and confidence."""

    clicked = Signal()

    def __init__(self, object_name: str, model_name: str = "") -> None:
        """Without `model_name`, the tile is that of the selected model."""
        super().__init__()
        self.setObjectName("modelTile")
        self.setProperty("selected", not model_name)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self.name_label = make_label(model_name, "heading")
        title = f"Prediction of the {model_name or 'selected'} model"
        self.headline = PredictionHeadline(object_name, PREDICTION_FONT_SCALE, title)
        self.setLayout(layout := make_vbox(self.name_label, self.headline, spacing=0))
        layout.setContentsMargins(8, 3, 4, 3)
        if model_name:
            describe_widget(self, title, "Click to select this model.").setCursor(Qt.CursorShape.PointingHandCursor)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit()


class PredictionCard(QFrame):
    model_selected = Signal(str)

    def __init__(self, kind: DataKind) -> None:
        super().__init__()
        self.setObjectName("card")
        self._session = Session(kind)
        self._styles_run: TrainingRun | None = None  # It still predicts while the textbook model is selected.
        # The selected tile replaces the tile of its model, so both models keep their positions.
        self.styles_tile = ModelTile("digitStylesAnswer", kind.models.default.name)
        self.selected_tile = ModelTile("digitAnswer")
        self.textbook_tile = ModelTile("digitTextbookAnswer", kind.models.reference.name)
        self.styles_tile.clicked.connect(lambda: self.model_selected.emit(kind.models.default.name))
        self.textbook_tile.clicked.connect(lambda: self.model_selected.emit(kind.models.reference.name))
        self.prediction_panel = panel = PredictionPanel(self.selected_tile.headline)
        self.binarized_plot = TilePlot("Binarized image", BINARIZED_TOOLTIP)
        self.evidence_plot = TilePlot("Evidence", EVIDENCE_TOOLTIP)
        self.probabilities_heading = make_heading("Probabilities")
        columns = (
            (self.probabilities_heading, panel.probability_bars),
            (make_heading("Binarized", BINARIZED_TOOLTIP), self.binarized_plot),
            (make_heading("Evidence", EVIDENCE_TOOLTIP), self.evidence_plot),
        )
        model_layout = make_vbox(
            make_hbox((self.styles_tile, 1), (self.selected_tile, 1), (self.textbook_tile, 1)),
            (make_hbox(*((make_vbox(heading, (figure, 1), spacing=2), 1) for heading, figure in columns)), 1),
            spacing=6,
        )
        waterfall_layout = panel.build_waterfall_layout()
        self.setLayout(set_margins(make_hbox((model_layout, 5), (waterfall_layout, 3), spacing=14), 11))

    def show_session(self, session: Session) -> None:
        previous, self._session = self._session, session
        run, models = session.run, session.kind.models
        if run and models.is_default(run.classifier.model_name):
            self._styles_run = run
        elif run is None or not self._is_styles_run_current(run):
            self._styles_run = None
        elif self._styles_run and run is not previous.run:  # The costs, the priors or the user examples may differ.
            self._styles_run = replace(session, history=()).with_active_run(self._styles_run).run

    def _is_styles_run_current(self, run: TrainingRun) -> bool:
        """Return whether selecting the styles model in place of `run` would give the retained styles run."""
        if self._styles_run is None or self._styles_run.inputs.source is not run.inputs.source:
            return False
        kind, model_name = self._session.kind, self._styles_run.classifier.model_name
        options = (kind.get_effective_options(each.inputs.options, model_name) for each in (run, self._styles_run))
        return next(options) == next(options)

    def show_query_result(self, result: QueryResult | None, image: Array, hint: str) -> None:
        """Show `result`. With several symbols, the tiles cover all, and the figures the selected one, `image`.

        `hint` is nonempty if there is no drawing or no model.
        """
        self.setProperty(QUERY_RESULT_PROPERTY, result)
        self._show_predictions(result)
        self.prediction_panel.show_result_notes(result, hint)
        explanation = result.explanation if result else EMPTY_EXPLANATION
        self._show_probabilities(result, is_blank=bool(hint))
        pixel_classifier = result and (result.classifier.reference_classifier or result.classifier)
        threshold = (pixel_classifier or self._session).options.threshold
        ink_mask = image > threshold
        self.binarized_plot.setProperty(QUERY_RESULT_PROPERTY, result and result.reference_result)
        legend = [[(f"pixels > {threshold}", "muted")], []]
        self.binarized_plot.set_content(TileData(ink_mask[None].astype(float), (0, 1), INK_COLORS, legend=legend))
        self._show_evidence(explanation, ink_mask, is_textbook=result is None or pixel_classifier is result.classifier)

    def _show_probabilities(self, result: QueryResult | None, is_blank: bool) -> None:
        """Chart the posterior or, while there is no drawing, the prior."""
        explanation, heading = result.explanation if result else EMPTY_EXPLANATION, "Probabilities"
        if result and is_blank:
            priors = zip(result.classifier.classes, result.classifier.class_priors.tolist(), strict=True)
            explanation, heading = Explanation(None, dict(priors)), "Prior"
        elif (
            result
            and result.sequence_result
            and isinstance(features := result.sequence_result.features, SegmentedImages)
        ):
            heading = f"Symbol {result.symbol_index + 1} of {len(features.get_symbol_images(0))}"
        self.probabilities_heading.setText(heading.upper())
        self.prediction_panel.probability_bars.set_content(explanation)

    def _show_predictions(self, result: QueryResult | None) -> None:
        kind = self._session.kind
        model_name = result.classifier.model_name if result else self._session.options.model or kind.models.default.name
        is_styles_selected = kind.models.is_default(model_name)
        styles_result = None
        if result and self._styles_run and not is_styles_selected:
            styles_result = QueryResult.from_query(kind, self._styles_run, result.query, None, result.scored_row)
            styles_result = styles_result.sequence_result or styles_result
        result = result and (result.sequence_result or result)
        for tile, tile_result in (
            (self.styles_tile, styles_result),
            (self.selected_tile, result),
            (self.textbook_tile, result and result.reference_result),
        ):
            tile.headline.show_explanation(tile_result.explanation if tile_result else EMPTY_EXPLANATION)
        is_untrained = result is not None and styles_result is None
        self.styles_tile.name_label.setText(kind.models.default.name + (" (not trained)" if is_untrained else ""))
        self.selected_tile.name_label.setText(model_name)
        self.styles_tile.setVisible(not is_styles_selected)
        self.textbook_tile.setVisible(is_styles_selected)

    def _show_evidence(self, explanation: Explanation, ink_mask: Array, is_textbook: bool) -> None:
        """Map the contributions of the pixels and of the pen, and chart their subtotals."""
        values = explanation.term_values if len(explanation.term_values) else np.zeros(PIXEL_COUNT)
        pixel_values, pen_values = values[:PIXEL_COUNT], values[PIXEL_COUNT:] if len(values) > PIXEL_COUNT else None
        subtotals = {"edges": pixel_values.sum()} | ({} if pen_values is None else {"pen": pen_values.sum()})
        if is_textbook:
            subtotals = {"inked pixels": pixel_values[ink_mask].sum(), "blank pixels": pixel_values[~ink_mask].sum()}
        if explanation.model_terms:
            subtotals["mixture, calibration"] = sum(explanation.model_terms.values())
        self.prediction_panel.waterfall_chart.set_content(
            replace(
                explanation, term_names=list(subtotals), term_values=np.array(list(subtotals.values())), model_terms={}
            )
        )
        prediction_color, rival_color = get_pair_colors(explanation)
        class_legend = [
            (f"{sign} for {elide_middle(name, 12)}", color)
            for sign, name, color in (
                ("+", explanation.prediction, prediction_color),
                ("−", explanation.rival, rival_color),
            )
            if name is not None
        ]
        limit = np.abs(pixel_values[np.isfinite(pixel_values)]).max(initial=1e-9)
        self.evidence_plot.set_content(
            TileData(
                pixel_values[None],
                (-limit, limit),
                (rival_color, "window", prediction_color),
                ink_mask=ink_mask,
                is_signed=True,
                legend=[class_legend, [] if pen_values is None else [("▒ edges", "muted"), ("● pen", "muted")]],
                dot_values=pen_values,
            )
        )
