"""Heatmaps of the textbook model's pixel probabilities, with the options that change them."""

from dataclasses import replace
from enum import Enum

import numpy as np
from PySide6.QtWidgets import QSizePolicy

from nbgui.bayes.model import Array, compute_log
from nbgui.formatting import elide_middle, elide_right, format_signed
from nbgui.gui.common.views.view import View, ViewContext
from nbgui.gui.common.widgets.factories import (
    make_combo_box,
    make_container,
    make_hbox,
    make_heading,
    make_label,
    make_vbox,
    set_combo_items,
)
from nbgui.gui.digits.tile_plots import TileData, TilePlot
from nbgui.gui.jobs import JobKey
from nbgui.gui.sidebar.training_options import TrainingOptionControls
from nbgui.gui.theme import get_class_color
from nbgui.kinds.digits.classifier import PIXEL_TERM_NAMES, SegmentedImages
from nbgui.kinds.digits.pixel_classifier import PixelClassifier
from nbgui.pipeline.training import TrainingRun
from nbgui.session.query_result import QueryResult
from nbgui.session.state import Session

HEATMAPS_TITLE = "Heatmaps of the textbook model"
HEATMAPS_TOOLTIP = "How likely each pixel is to be inked in each class. Point at a pixel for its counts."
OPTION_NAMES = ("threshold", "smoothing")


class HeatmapQuantity(Enum):
    """The values are the titles."""

    LOG_PROBABILITY = "log P(xⱼ=1|y)"
    PROBABILITY = "P(xⱼ=1|y)"
    LOG_RATIO = "log-ratio of two classes"


def get_pixel_classifier(run: TrainingRun) -> PixelClassifier:
    classifier = run.classifier.reference_classifier or run.classifier
    assert isinstance(classifier, PixelClassifier)
    return classifier


def build_heatmaps(classifier: PixelClassifier, use_log: bool = True) -> TileData:
    values, names = classifier.block.feature_prob.T, list(map(str, classifier.classes))
    if not use_log:
        return TileData(values, (0, 1), ("viridis",), names, colorbar_label="P(xⱼ = 1 | y)")
    values = compute_log(values)
    levels = values[np.isfinite(values)].min(initial=-1), 0
    return TileData(values, levels, ("viridis",), names, colorbar_label="log P(xⱼ = 1 | y)")


def build_log_ratio_map(classifier: PixelClassifier, first_index: int, second_index: int) -> TileData:
    """Map what an inked pixel contributes to the log-odds of the first class against the second."""
    first_logs, second_logs = compute_log(classifier.block.feature_prob.T[[first_index, second_index]])
    with np.errstate(invalid="ignore"):  # At λ = 0, both counts of a pixel can be 0.
        ratios = np.nan_to_num(first_logs - second_logs, nan=0, posinf=np.inf, neginf=-np.inf)
    limit = np.abs(ratios[np.isfinite(ratios)]).max(initial=1)
    first_name, second_name = (elide_middle(classifier.classes[index], 10) for index in (first_index, second_index))
    return TileData(
        ratios[None],
        (-limit, limit),
        (get_class_color(second_index), "window", get_class_color(first_index)),
        [f"+ for {first_name}, − for {second_name}"],
        colorbar_label="log-ratio",
        is_signed=True,
    )


def build_heatmaps_figure(run: TrainingRun) -> TilePlot:
    classifier, plot = get_pixel_classifier(run), TilePlot(HEATMAPS_TITLE)
    plot.subtitle = classifier.description
    return plot.set_content(build_heatmaps(classifier))


class HeatmapsView(View):
    def __init__(self, context: ViewContext) -> None:
        super().__init__(context)
        self._ink_mask: Array | None = None
        self._enlarged_index = 0
        self._hovered_pixel: int | None = None
        self.heatmaps_plot, self.enlarged_plot = TilePlot(HEATMAPS_TITLE), TilePlot("Enlarged heatmap")
        self.heatmaps_plot.pixel_hovered.connect(self._on_pixel_hovered)
        self.enlarged_plot.pixel_hovered.connect(lambda _, pixel: self._on_pixel_hovered(self._enlarged_index, pixel))
        for plot in (self.heatmaps_plot, self.enlarged_plot):
            plot.hover_ended.connect(lambda: self._show_pixel_details(None))
        titles = [quantity.value for quantity in HeatmapQuantity]
        self.quantity_combo = make_combo_box("Heatmap values", titles, self._draw_heatmaps, HEATMAPS_TOOLTIP)
        self.class_combos = [make_combo_box(name, (), self._draw_heatmaps) for name in ("Class", "Against class")]
        for combo_box in self.class_combos:
            combo_box.setMinimumContentsLength(2)
        first_combo, second_combo = self.class_combos
        self.class_selector = make_container(make_hbox((first_combo, 1), make_label("against"), (second_combo, 1)))
        self.option_controls = TrainingOptionControls(self, context.kind, OPTION_NAMES)
        self.option_controls.options_changed.connect(self.options_changed)
        self.detail_label = make_label(role="muted")
        # Its text must not move the pixels under the pointer.
        self.detail_label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        control_layout = make_vbox(
            make_heading("Textbook model", HEATMAPS_TOOLTIP),
            self.quantity_combo,
            self.class_selector,
            self.option_controls.build_form(OPTION_NAMES),
            None,
            spacing=4,
        )
        self.body_layout = make_hbox((control_layout, 4), (self.heatmaps_plot, 11), (self.enlarged_plot, 4))
        self.setLayout(make_vbox((self.body_layout, 1), self.detail_label, spacing=0))
        self.class_selector.hide()

    @property
    def quantity(self) -> HeatmapQuantity:
        return HeatmapQuantity(self.quantity_combo.currentText())

    @property
    def _pair_indices(self) -> list[int]:
        return [combo_box.currentIndex() for combo_box in self.class_combos]

    def show_session(self, session: Session) -> None:
        self.option_controls.show_session(session, self.context.jobs.is_running(JobKey.TRAIN))
        super().show_session(session)

    def show_run(self, run: TrainingRun) -> None:
        classes = get_pixel_classifier(run).classes
        for default_index, combo_box in enumerate(self.class_combos):
            set_combo_items(combo_box, classes, combo_box.currentIndex() if combo_box.count() else default_index)
        self._enlarged_index = min(self._enlarged_index, len(classes) - 1)
        self._draw_heatmaps()

    def show_query_result(self, result: QueryResult) -> None:
        """Outline the drawing, and select the two classes that its explanation compares."""
        if self.run is None:
            return
        classifier, explanation = get_pixel_classifier(self.run), result.explanation
        assert isinstance(result.features, SegmentedImages)
        self._ink_mask = result.features.images.pixels[0] > classifier.options.threshold
        indices = [classifier.class_lookup.find_index(name) for name in (explanation.prediction, explanation.rival)]
        if explanation.prediction is not None and min(indices) >= 0:
            self._enlarged_index = indices[0] if self._hovered_pixel is None else self._enlarged_index
            for combo_box, index in zip(self.class_combos, indices, strict=True):
                combo_box.setCurrentIndex(index)
        self._draw_heatmaps()

    def _draw_heatmaps(self) -> None:
        if self.run is None:
            return
        classifier, is_ratio = get_pixel_classifier(self.run), self.quantity is HeatmapQuantity.LOG_RATIO
        self.heatmaps_plot.subtitle = self.enlarged_plot.subtitle = classifier.description
        self.class_selector.setVisible(is_ratio)
        for index, stretch in enumerate((7, 8) if is_ratio else (11, 4), 1):
            self.body_layout.setStretch(index, stretch)
        self._heatmaps = replace(
            build_heatmaps(classifier, self.quantity is HeatmapQuantity.LOG_PROBABILITY), ink_mask=self._ink_mask
        )
        heatmaps = build_log_ratio_map(classifier, *self._pair_indices) if is_ratio else self._heatmaps
        self.heatmaps_plot.set_content(replace(heatmaps, ink_mask=self._ink_mask))
        self._draw_enlarged()
        self._show_pixel_details(self._hovered_pixel)

    @property
    def _detailed_indices(self) -> list[int]:
        """The classes of the enlarged heatmaps and of the pixel details."""
        return self._pair_indices if self.quantity is HeatmapQuantity.LOG_RATIO else [self._enlarged_index]

    def _draw_enlarged(self) -> None:
        heatmaps, indices = self._heatmaps, self._detailed_indices
        names = [heatmaps.names[index] for index in indices]
        self.enlarged_plot.set_content(replace(heatmaps, tiles=heatmaps.tiles[indices], names=names, colorbar_label=""))

    def _on_pixel_hovered(self, class_index: int, pixel: int) -> None:
        if class_index != self._enlarged_index and self.quantity is not HeatmapQuantity.LOG_RATIO:
            self._enlarged_index = class_index
            self._draw_enlarged()
        self._show_pixel_details(pixel)

    def _show_pixel_details(self, pixel: int | None) -> None:
        self._hovered_pixel = pixel
        if pixel is None or self.run is None:
            self.detail_label.clear()
            return
        classifier, indices = get_pixel_classifier(self.run), self._detailed_indices
        probabilities = classifier.block.feature_prob[pixel, indices]
        if self.quantity is HeatmapQuantity.LOG_RATIO:
            (ratios,) = build_log_ratio_map(classifier, *indices).tiles
            fraction_text = " / ".join(f"{probability:.3g}" for probability in probabilities)
            self.detail_label.setText(
                f"{PIXEL_TERM_NAMES[pixel].capitalize()}: log({fraction_text}) = {format_signed(ratios[pixel])}"
            )
            return
        estimate = classifier.build_estimate(pixel, True, indices[0])
        count, total, smoothing = estimate.count, estimate.total, estimate.smoothing
        location = f"Class {elide_right(classifier.classes[indices[0]], 16)}, {PIXEL_TERM_NAMES[pixel]}"
        fraction_text = f"({count} + {smoothing}) / ({total} + 2·{smoothing}) = {probabilities[0]:.6f}"
        log_text = f"{compute_log(probabilities[0]):.6f}".replace("inf", "∞").replace("-", "−")
        self.detail_label.setText(
            f"{location}: inked in {count:,} of {total:,} images. P = {fraction_text}, log P = {log_text}"
        )
