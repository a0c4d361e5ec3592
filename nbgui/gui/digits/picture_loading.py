"""Reading an opened, dropped or pasted picture, as a drawing for the canvas or as a page."""

from pathlib import Path

from PySide6.QtCore import QBuffer
from PySide6.QtGui import QImage

from nbgui.errors import InputError
from nbgui.io.streams import read_bytes
from nbgui.kinds.digits import IMAGE_SIZE
from nbgui.kinds.digits.classifier import DigitClassifier
from nbgui.kinds.digits.photo_reader import read_photo
from nbgui.kinds.digits.strokes import Handwriting
from nbgui.pipeline.classifier import Classifier
from nbgui.pipeline.page_table import PageTable
from nbgui.pipeline.queries import Drawing
from nbgui.progress import Progress
from nbgui.session.page_reading import read_page_table


def load_picture(image: Path | QImage, classifier: Classifier | None, progress: Progress) -> Drawing | PageTable:
    """Return a `Drawing` without a `classifier`, or for one number with equal drawing and page predictions."""
    if isinstance(image, Path):
        content, source = read_bytes(image, progress), str(image)
    else:
        image.save(buffer := QBuffer(), "PNG", 100)  # type: ignore[call-overload]
        content, source = bytes(buffer.data().data()), "pasted image"
    if not isinstance(classifier, DigitClassifier):
        return read_photo(content, source)
    table = read_page_table(content, source, classifier, progress)
    page, *other_pages = table.pages
    if other_pages or len(page.values) > 1:
        return table
    if page.width == page.height == IMAGE_SIZE:
        return read_photo(content, source)
    if len(page.unread_boxes):
        return table
    if not page.values:
        raise InputError(page.note.removeprefix("No prediction: ").removesuffix("."), source)
    drawing = read_photo(content, source)
    (canvas_page,) = classifier.read_pages(Handwriting(drawing.skeletons, is_drawn=False))
    return drawing if canvas_page.text == page.values[0].text else table
