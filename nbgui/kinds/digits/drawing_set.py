"""An editable set of labelled images, stored as a sheet with the columns of MNIST's CSV files."""

from dataclasses import dataclass
from typing import Self

import numpy as np
lazy import pyarrow as pa

from nbgui.assets import is_asset
from nbgui.bayes.model import Array
from nbgui.kinds.digits import PIXEL_COUNT
from nbgui.kinds.digits.column_inference import DRAWING_COLUMN_NAMES
from nbgui.kinds.digits.images import DigitImages
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.options import ReadOptions
from nbgui.pipeline.source import DataSource
lazy from nbgui.io.sheet import Sheet, to_string_array

MAX_EDITABLE_IMAGE_COUNT = 2000  # Every edit retrains the model, which is too slow for larger sets.


def is_editable(source: DataSource | None) -> bool:
    """Return whether `source` is a drawing set, or a small file that is not bundled (such as a saved drawing set)."""
    if source is None or source.rows is None:
        return False
    if source.sheet is not None:
        return True
    return (
        len(source.rows) <= MAX_EDITABLE_IMAGE_COUNT
        and source.read_options.label is None
        and not any(map(is_asset, source.paths))
    )


@dataclass(frozen=True, eq=False)
class DrawingSet:
    labels: tuple[str, ...]
    pixels: Array

    @classmethod
    def from_source(cls, source: DataSource) -> Self:
        if isinstance(dataset := source.rows, Dataset):
            assert isinstance(dataset.examples, DigitImages)
            return cls(tuple(map(str, dataset.require_labels().to_list())), dataset.examples.pixels)
        assert source.sheet is not None
        labels, *columns = source.sheet.columns
        pixels = pa.concat_arrays(columns).cast(pa.uint8()).to_numpy().reshape(PIXEL_COUNT, -1)
        return cls(tuple(labels.to_pylist()), np.ascontiguousarray(pixels.T))

    def with_image(self, image: Array, label: str) -> Self:
        return type(self)((*self.labels, label), np.vstack([self.pixels, image]))

    def without_rows(self, rows: list[int]) -> Self:
        kept_rows = np.delete(np.arange(len(self.labels)), rows)
        return type(self)(tuple(self.labels[row] for row in kept_rows), self.pixels[kept_rows])

    @property
    def sheet(self) -> Sheet:
        row_count = len(self.labels)
        cells = to_string_array(self.pixels.T.ravel())  # One conversion is much faster than one for each column.
        pixel_columns = (cells.slice(row_count * pixel, row_count) for pixel in range(PIXEL_COUNT))
        return Sheet(DRAWING_COLUMN_NAMES, (to_string_array(self.labels), *pixel_columns))


def create_drawing_source() -> DataSource:
    # `missing=()` makes “?” a valid label instead of a missing value.
    empty_set = DrawingSet((), np.zeros((0, PIXEL_COUNT), np.uint8))
    return DataSource(empty_set.sheet, read_options=ReadOptions(missing=()), title="drawings")
