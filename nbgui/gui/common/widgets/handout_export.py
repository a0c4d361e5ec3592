"""Export of a handout as LaTeX source, or as a PDF rendered by Qt without LaTeX."""

from PySide6.QtCore import QBuffer, QMarginsF, QPointF, QRectF
from PySide6.QtGui import QPageLayout, QPageSize, QPainter, QPdfWriter
from PySide6.QtWidgets import QWidget

from nbgui.calculation.handout import build_handout, get_default_title, to_latex_document
from nbgui.calculation.notation import Calculation
from nbgui.errors import InputError
from nbgui.gui import theme
from nbgui.gui.common.widgets import dialogs
from nbgui.gui.common.widgets.banner import show_error, show_status_message
from nbgui.gui.common.widgets.calculation_figure import CalculationFigure
from nbgui.io.atomic_write import write_atomically
from nbgui.kinds.registry import get_data_kind
from nbgui.session.query_result import QueryResult

PAGE_WIDTH = 820  # in widget pixels; gives text of about 9 points on A4
MARGIN_POINTS = 54


def save_handout(parent: QWidget, result: QueryResult, include_solution: bool, suffix: str) -> None:
    """Prompt for a title and a path. The solution is from all printed rows, even if `result` is a held-out one."""
    run, classifier = result.run, result.run.classifier
    if (title := dialogs.ask_text(parent, "Handout", "Title:", get_default_title(run))) is None:
        return
    features = classifier.encode(get_data_kind(classifier.kind_name).make_examples(result.query, classifier))
    handout = build_handout(run, result.query, features, title, include_solution)
    try:
        if path := dialogs.choose_output_path(parent, "Save the handout", f"handout.{suffix}"):
            content = render_pdf(handout) if suffix == "pdf" else to_latex_document(handout).encode()
            with write_atomically(path) as file:
                file.write(content)
            show_status_message(parent, f"Saved {path}")
    except InputError as error:
        show_error(parent, error)


def render_pdf(handout: Calculation) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setTitle(handout.title)
    margins = QMarginsF(*[MARGIN_POINTS] * 4)
    writer.setPageLayout(QPageLayout(QPageSize(QPageSize.PageSizeId.A4), QPageLayout.Orientation.Portrait, margins))
    with theme.use_slide_theme():
        figure = CalculationFigure(handout.title)
        figure.resize(PAGE_WIDTH, 100)
        figure.set_content(handout)
        writer.setResolution(figure.logicalDpiX())  # Paint text at the resolution that it was measured at.
        scale = writer.width() / PAGE_WIDTH
        with QPainter(writer) as painter:
            for page_index, (top, bottom) in enumerate(figure.iter_page_bounds(writer.height() / scale)):
                if page_index:
                    writer.newPage()
                painter.resetTransform()
                painter.scale(scale, scale)
                painter.translate(QPointF(0, -top))
                figure.paint(painter, QRectF(0, top, PAGE_WIDTH, bottom - top))
        figure.deleteLater()
    return bytes(buffer.data().data())
