"""The base class of figures, which can fill the window and be exported as PNG, SVG or CSV."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

from PySide6.QtCore import QBuffer, QEvent, QPoint, QRect, QSize, Qt
from PySide6.QtGui import QContextMenuEvent, QImage, QPaintDevice, QPainter
from PySide6.QtWidgets import QApplication, QMenu, QWidget
lazy from PySide6.QtSvg import QSvgGenerator

from nbgui.errors import InputError
from nbgui.formatting import escape_control_characters
from nbgui.gui import theme
from nbgui.gui.common.widgets import dialogs
from nbgui.gui.common.widgets.banner import show_error, show_status_message
from nbgui.gui.common.widgets.factories import describe_widget, show_popup_menu, to_grayscale_qimage
from nbgui.gui.common.widgets.figure_overlay import FigureOverlay
from nbgui.io.atomic_write import write_atomically
from nbgui.kinds.digits import IMAGE_SIZE
from nbgui.kinds.digits.classifier import SegmentedImages
from nbgui.session.query_result import QueryResult
lazy from nbgui.io.csv_writer import save_csv
lazy from nbgui.io.sheet import Sheet

SLIDE_SIZE = QSize(960, 540)
SLIDE_MARGIN, SLIDE_LINE_HEIGHT, THUMBNAIL_SIZE = 24, 24, 84
QUERY_RESULT_PROPERTY = "queryResult"
PNG_SCALE = 2


class Figure[Content = Any](QWidget):
    """A widget that draws `content`, an immutable value from which a copy can be rendered for export."""

    def __init__(self, title: str, tooltip: str = "") -> None:
        super().__init__()
        describe_widget(self, title, tooltip)
        self.content: Content | None = None
        self.subtitle = ""  # shown in exports in place of the default `model_name`

    def set_content(self, content: Content | None) -> Self:
        self.content = content
        self.redraw_content()
        return self

    def redraw_content(self) -> None:
        self.update()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() not in (QEvent.Type.StyleChange, QEvent.Type.FontChange):
            return
        self.updateGeometry()  # The size hints depend on the font.
        if event.type() == QEvent.Type.StyleChange and getattr(self, "content", None) is not None:
            self.redraw_content()

    def get_csv_rows(self) -> Iterable[Sequence[object]]:
        """Return the header row followed by the plotted data, or nothing if there is no CSV export."""
        return ()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        show_popup_menu(self, event.globalPos(), self.add_actions)

    def add_actions(self, menu: QMenu) -> None:
        menu.addAction("Fill the window", partial(FigureOverlay, self))
        menu.addAction("Copy", lambda: QApplication.clipboard().setImage(self.render_image()))
        for suffix in ("png", "svg"):
            menu.addAction(f"Save as {suffix.upper()}…", partial(self._prompt_and_export, suffix))
        if next(iter(self.get_csv_rows()), None):
            menu.addAction("Save its numbers as CSV…", partial(self._prompt_and_export, "csv"))

    def _prompt_and_export(self, suffix: str) -> None:
        name = "-".join(filter(str.isalnum, self.accessibleName().lower().split()))
        if path := dialogs.choose_output_path(self, "Export", f"{name}.{suffix}"):
            try:
                self.export_file(path, suffix)
                show_status_message(self, f"Saved {path}")
            except InputError as error:
                show_error(self, error)

    def export_file(self, path: Path, suffix: str) -> None:
        if suffix == "csv":
            header, *rows = self.get_csv_rows()
            columns = list(zip(*rows, strict=True)) or [()] * len(header)
            save_csv(Sheet.from_columns(list(map(str, header)), columns), path)
            return
        with write_atomically(path) as file:
            file.write(self.render_svg() if suffix == "svg" else self.render_png())

    # Rendering for export.

    def render_image(self) -> QImage:
        with theme.use_slide_theme(), _Slide(self) as slide:
            image = QImage(slide.size * PNG_SCALE, QImage.Format.Format_RGB32)
            image.setDevicePixelRatio(PNG_SCALE)
            slide.paint(image)
        return image

    def render_png(self) -> bytes:
        self.render_image().save(buffer := QBuffer(), "PNG")  # type: ignore[call-overload]
        return bytes(buffer.data().data())

    def render_svg(self) -> bytes:
        with theme.use_slide_theme(), _Slide(self) as slide:
            svg = QSvgGenerator()
            svg.setOutputDevice(buffer := QBuffer())
            svg.setResolution(self.logicalDpiX())
            svg.setViewBox(QRect(QPoint(), slide.size))
            svg.setTitle(self.accessibleName())
            slide.paint(svg)
        return escape_control_characters(bytes(buffer.data().data()).decode()).encode()

    @property
    def query_result(self) -> QueryResult | None:
        """The result that the figure depicts, which an export names."""
        return self._find_inherited_property(QUERY_RESULT_PROPERTY)

    @property
    def model_name(self) -> str:
        result = self.query_result
        return self.subtitle or (
            result.classifier.description if result else self._find_inherited_property("model") or ""
        )

    def _find_inherited_property(self, name: str) -> Any:
        """Return the Qt property `name` of this figure or of its nearest ancestor that has it, or else None."""
        widget: QWidget | None = self
        while widget and not widget.property(name):
            widget = widget.placeholder if isinstance(widget, FigureOverlay) else widget.parentWidget()
        return widget.property(name) if widget else None


class _Slide:
    """An off-screen copy of a figure, laid out at slide size below its title, query, prediction and model."""

    def __init__(self, figure: Figure) -> None:
        self.header_lines = [(figure.accessibleName(), theme.get_font(1.45, bold=True), "text")]
        self.thumbnail: QImage | None = None
        if result := figure.query_result:
            self.header_lines.append((result.summary, theme.get_font(), "text"))
            if isinstance(result.features, SegmentedImages):
                self.thumbnail = to_grayscale_qimage(result.features.images.pixels[0].reshape(IMAGE_SIZE, IMAGE_SIZE))
        self.header_lines.append((figure.model_name, theme.get_font(0.9), "muted"))
        self.header_height = 28 + SLIDE_LINE_HEIGHT * len(self.header_lines)
        self.figure_copy = type(figure)(figure.accessibleName())
        self.figure_copy.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        self.figure_copy.setFont(theme.get_font())
        self.size = QSize(SLIDE_SIZE)
        for _ in range(8):  # Enlarge the slide until the figure fits, as a long calculation requires.
            self.figure_copy.resize(self.size - QSize(2 * SLIDE_MARGIN, self.header_height + SLIDE_MARGIN))
            self.figure_copy.show()
            self.figure_copy.set_content(figure.content)
            if self.figure_copy.minimumHeight() <= self.size.height() - self.header_height - SLIDE_MARGIN:
                break
            self.size = self.size * 1.2

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.figure_copy.hide()
        self.figure_copy.deleteLater()

    def paint(self, device: QPaintDevice) -> None:
        with QPainter(device) as painter:
            painter.fillRect(QRect(QPoint(), self.size), theme.get_color("base"))
            text_width = self.figure_copy.width() - (THUMBNAIL_SIZE if self.thumbnail else 0)
            if self.thumbnail:
                painter.drawImage(SLIDE_MARGIN + text_width, 10, self.thumbnail.scaled(THUMBNAIL_SIZE, THUMBNAIL_SIZE))
            for index, (text, font, color) in enumerate(self.header_lines):
                painter.setFont(font)
                painter.setPen(theme.get_color(color))
                elided = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, text_width)
                painter.drawText(SLIDE_MARGIN, 36 + index * SLIDE_LINE_HEIGHT, elided)
            origin = QPoint(SLIDE_MARGIN, self.header_height)
            self.figure_copy.render(painter, origin, self.figure_copy.rect(), QWidget.RenderFlag.DrawChildren)
