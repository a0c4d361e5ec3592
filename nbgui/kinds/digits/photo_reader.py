"""Read photos and scans."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np
from PIL import Image

from nbgui.errors import InputError
from nbgui.formatting import format_count, format_list
from nbgui.io.format_detection import PDF_SIGNATURE, is_image
from nbgui.kinds.digits import IMAGE_SIZE
from nbgui.kinds.digits.image_decoding import iter_page_images
from nbgui.kinds.digits.images import DigitImages, MetadataColumn, build_image_dataset
from nbgui.kinds.digits.ink_detection import detect_ink
from nbgui.kinds.digits.morphology import get_border_pixels
from nbgui.kinds.digits.page import PageInk, Picture
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.labels import Labels
from nbgui.pipeline.queries import Drawing
from nbgui.progress import iter_parallel_results


def read_photos(files: Iterable[tuple[str, bytes]], source: str = "") -> Dataset[DigitImages]:
    """Build an unlabelled dataset from (name, content) pairs."""
    return _build_photo_dataset(_read_files(files, None), None, source, [])


def read_photo_directory(files: Iterable[tuple[str, bytes | None]], path: Path) -> Dataset[DigitImages]:
    """Build a dataset labelled by subdirectory. Files that are not images are skipped and listed in a note."""
    skipped_names = []

    def iter_image_files() -> Iterator[tuple[str, bytes]]:
        for name, content in files:
            if content is not None and (is_image(content) or content.startswith(PDF_SIGNATURE)):
                yield name, content
            else:
                skipped_names.append(name)

    photos = _read_files(iter_image_files(), path)
    if not photos and not skipped_names:
        raise InputError("holds no files", path)
    if len(skipped_names) > len(photos):
        raise InputError("most of its files are not images", path, kind="text")
    labels = Labels.from_directories([PurePosixPath(name) for name, _ in photos])
    notes = []
    if skipped_names:
        notes.append(f"Skipped {format_count(len(skipped_names), 'non-image file')}: {format_list(skipped_names, 5)}.")
    return _build_photo_dataset(photos, labels if len(labels.classes) > 1 else None, str(path), notes)


def _read_files(files: Iterable[tuple[str, bytes]], directory: Path | None) -> list[tuple[str, DigitImages]]:
    def read_file(file: tuple[str, bytes]) -> tuple[str, DigitImages]:
        name, content = file
        return name, _read_example(content, directory / name if directory else name)

    with warnings.catch_warnings(action="ignore"):  # Not thread-safe, so it encloses the workers.
        return list(iter_parallel_results(read_file, files))


def _build_photo_dataset(
    photos: list[tuple[str, DigitImages]], labels: Labels | None, source: str, notes: list[str]
) -> Dataset[DigitImages]:
    file_column = MetadataColumn("file", [name for name, _ in photos], np.arange(len(photos)))
    examples = DigitImages.from_parts([example for _, example in photos])
    dataset = build_image_dataset(examples.pixels, labels, [file_column], source, "the folder", notes)
    return replace(dataset, examples=examples)


def _is_mnist_image(image: Image.Image) -> bool:
    return image.size == (IMAGE_SIZE, IMAGE_SIZE) and not get_border_pixels(np.asarray(image)).any()


def _read_example(content: bytes, source: str | Path) -> DigitImages:
    pages: list[PageInk] = []
    for image in iter_page_images(content, source):
        if not pages and _is_mnist_image(image):
            return DigitImages(np.asarray(image).reshape(1, -1))
        pages.append(detect_ink(image))
    return DigitImages.from_handwriting([Picture.from_pages(pages)])


def read_photo(content: bytes, source: str | Path) -> Drawing:
    """Return the first page of the image file `content` as a drawing for the canvas."""
    with warnings.catch_warnings(action="ignore"):
        return _read_example(content, source).get_drawing(0)
