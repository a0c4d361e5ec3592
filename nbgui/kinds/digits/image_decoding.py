"""Decode image files and scanned PDF documents into grayscale pages."""

import io
import math
import re
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from threading import Lock

import numpy as np
from PIL import Image, ImageOps
lazy import pypdfium2
lazy from pillow_heif import HeifImageFile

from nbgui.errors import InputError
from nbgui.io.format_detection import HEIF_SIGNATURE, PDF_SIGNATURE

PILLOW_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP")
MAX_PIXEL_COUNT = 160_000_000
MAX_PAGE_COUNT = 500
MIN_DRAFT_PIXEL_COUNT, MAX_DRAFT_PIXEL_COUNT = 2_000_000, 8_000_000  # A larger JPEG is decoded at a reduced size.
PDF_SCALE = 200 / 72  # pixels per point
_PDFIUM_LOCK = Lock()  # PDFium is not thread-safe, even for separate documents.


def iter_page_images(content: bytes, source: str | Path) -> Generator[Image.Image]:
    """Yield each page of a TIFF or PDF file, or the one image of another format, in mode "L"."""
    is_pdf = content.startswith(PDF_SIGNATURE)
    try:
        yield from _iter_pdf_pages(content, source) if is_pdf else _iter_frames(content, source)
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        message = f"the image has more than {MAX_PIXEL_COUNT // 10**6} megapixels, which is the limit"
        raise InputError(message, source) from error
    except Exception as error:  # The decoders raise many exception types.
        if is_pdf:
            raise InputError("the PDF document is damaged, or has a password", source) from error
        raise InputError("not an image in PNG, JPEG, BMP, GIF, TIFF, WebP or HEIC, or a damaged one", source) from error


def _validate_page_count(page_count: int, source: str | Path) -> None:
    if page_count > MAX_PAGE_COUNT:
        raise InputError(f"has {page_count:,} pages, and the limit is {MAX_PAGE_COUNT}", source)


def _iter_pdf_pages(content: bytes, source: str | Path) -> Generator[Image.Image]:
    with _PDFIUM_LOCK:
        document = pypdfium2.PdfDocument(content)
        page_count = len(document)
    try:
        _validate_page_count(page_count, source)
        for index in range(page_count):
            with _PDFIUM_LOCK, closing(document[index]) as page:
                scale = min(PDF_SCALE, math.sqrt(MAX_DRAFT_PIXEL_COUNT / math.prod(page.get_size())))
                with closing(page.render(scale, grayscale=True)) as bitmap:
                    image = bitmap.to_pil().convert("L")
            yield image
    finally:
        with _PDFIUM_LOCK:
            document.close()


def _iter_frames(content: bytes, source: str | Path) -> Generator[Image.Image]:
    file = io.BytesIO(content)
    is_heif = re.match(HEIF_SIGNATURE, content, re.DOTALL)
    with HeifImageFile(file) if is_heif else Image.open(file, formats=PILLOW_FORMATS) as image:  # type: ignore[no-untyped-call]
        # The further frames of other formats are animations, previews or depth maps.
        frame_count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
        _validate_page_count(frame_count, source)
        for index in range(frame_count):
            if index:
                image.seek(index)
            yield _convert_to_grayscale(image)


def _convert_to_grayscale(image: Image.Image) -> Image.Image:
    if (pixel_count := image.width * image.height) > MAX_PIXEL_COUNT:
        raise Image.DecompressionBombError
    scale = math.sqrt(min(max(pixel_count / 4, MIN_DRAFT_PIXEL_COUNT), MAX_DRAFT_PIXEL_COUNT) / pixel_count)
    image.draft("L", (max(int(image.width * scale), 1), max(int(image.height * scale), 1)))
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        # The maximum becomes 255, because a 16-bit file can hold 10-bit or 12-bit values.
        values = np.nan_to_num(np.asarray(image, np.float32), posinf=0).clip(0)
        return Image.fromarray(np.rint(values * (255 / (values.max() or 1))).astype(np.uint8))
    if not image.has_transparency_data:
        return image.convert("L")
    gray, opacity = image.convert("LA").split()
    # Composite a transparent image onto the background that contrasts with its strokes.
    opacities = np.asarray(opacity)
    has_light_ink = (
        0 < opacities.mean() < 128 < np.average(np.asarray(gray)[opacities > 0], weights=opacities[opacities > 0])
    )
    return Image.composite(gray, Image.new("L", image.size, 0 if has_light_ink else 255), opacity)
