"""The writing styles of a class, and images sampled from each model."""

import numpy as np

from nbgui.bayes.model import Array
from nbgui.gui.common.views.view import View, ViewContext
from nbgui.gui.common.widgets.factories import (
    make_button,
    make_combo_box,
    make_hbox,
    make_heading,
    make_label,
    make_vbox,
    set_combo_items,
)
from nbgui.gui.digits.heatmaps_view import get_pixel_classifier
from nbgui.gui.digits.tile_plots import INK_COLORS, TileData, TilePlot
from nbgui.kinds.digits import PIXEL_COUNT
from nbgui.kinds.digits.classifier import SegmentedImages
from nbgui.kinds.digits.styles_classifier import StylesClassifier
from nbgui.pipeline.training import TrainingRun
from nbgui.session.query_result import QueryResult

MAX_SAMPLED_CLASS_COUNT = 10
MAX_STYLE_COUNT = 18
MIN_SAMPLE_PLOT_HEIGHT = 40


class StylesView(View):
    def __init__(self, context: ViewContext) -> None:
        super().__init__(context)
        self.rng = np.random.default_rng(0)
        self.query_image: Array = np.zeros(PIXEL_COUNT, np.uint8)
        self.class_combo = make_combo_box("Class", (), self._show_styles, "The class whose styles are shown.")
        self.caption_label = make_label(role="muted", wrap=True)
        self.styles_plot = TilePlot("Styles")
        self.sample_plots = [TilePlot(f"Samples of the {name} model") for name in ("textbook", "styles")]
        for plot in self.sample_plots:
            plot.setMinimumHeight(MIN_SAMPLE_PLOT_HEIGHT)
        heading = make_heading("Styles of", "A style is a naive Bayes model of one way to write a class.")
        left_column = make_vbox(
            make_hbox(heading, self.class_combo, None), (self.styles_plot, 1), self.caption_label, spacing=3
        )
        sample_button = make_button(
            "Sample again", self._sample_images, "Draw each pixel at random, by its probability."
        )
        right_column = make_vbox(
            make_hbox(make_heading("Sampled digits"), None, sample_button),
            make_label("Textbook: every pixel is independent of the others.", "muted", wrap=True),
            (self.sample_plots[0], 1),
            make_label("Styles: pixels are independent only within a style.", "muted", wrap=True),
            (self.sample_plots[1], 1),
            spacing=3,
        )
        self.setLayout(make_hbox((left_column, 3), (right_column, 7), spacing=18))

    @property
    def classifier(self) -> StylesClassifier | None:
        if self.run and isinstance(self.run.classifier, StylesClassifier):
            return self.run.classifier.extended_classifier
        return None

    def show_run(self, run: TrainingRun) -> None:
        set_combo_items(self.class_combo, run.classifier.classes, max(self.class_combo.currentIndex(), 0))
        self._sample_images()

    def show_query_result(self, result: QueryResult) -> None:
        if isinstance(result.features, SegmentedImages):
            self.query_image = result.features.images.pixels[0]
        if result.explanation.prediction is not None:
            self.class_combo.setCurrentIndex(result.classifier.get_class_index(result.explanation.prediction))
        self._show_styles()

    def _show_styles(self) -> None:
        if (classifier := self.classifier) is None:
            self.caption_label.setText("The styles appear when the styles model is selected.")
            self.styles_plot.set_content(None)
            return
        class_index = self.class_combo.currentIndex()
        mixture = classifier.edge_mixture
        class_styles = np.flatnonzero(mixture.style_classes == class_index)
        class_styles = class_styles[np.argsort(-mixture.style_sizes[class_styles], kind="stable")]
        visible_styles, highlighted_index = class_styles[:MAX_STYLE_COUNT].tolist(), None
        caption = "Most frequent first."
        if len(class_styles) > len(visible_styles):
            caption = f"The {len(visible_styles)} most frequent of {len(class_styles)}."
        if self.query_image.any():
            best_style = classifier.find_best_style(self.query_image, class_index)
            if best_style not in visible_styles:
                visible_styles[-1] = best_style
                caption = f"The {len(visible_styles) - 1} most frequent of {len(class_styles)}, and one more."
            highlighted_index = visible_styles.index(best_style)
            caption += " The best match is framed."
        self.caption_label.setText(caption)
        images = classifier.mean_images[visible_styles]
        self.styles_plot.set_content(TileData(images, (0, 255), INK_COLORS, highlighted_index=highlighted_index))

    def _sample_images(self) -> None:
        if self.run is None:
            return
        pixel_classifier = get_pixel_classifier(self.run)
        names = list(map(str, pixel_classifier.classes[:MAX_SAMPLED_CLASS_COUNT]))
        ink_probabilities = pixel_classifier.block.feature_prob.T[: len(names)]
        textbook_samples = self.rng.random((len(names), PIXEL_COUNT)) < ink_probabilities
        self.sample_plots[0].subtitle = pixel_classifier.description
        self.sample_plots[0].set_content(TileData(textbook_samples.astype(float), (0, 1), INK_COLORS, names))
        if classifier := self.classifier:
            style_samples = np.array([classifier.sample_image(index, self.rng) for index in range(len(names))], float)
        self.sample_plots[1].set_content(TileData(style_samples, (0, 1), INK_COLORS, names) if classifier else None)
