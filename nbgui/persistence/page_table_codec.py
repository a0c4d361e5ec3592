"""The stored form of a `PageTable`, which a project holds in full."""

from collections.abc import Mapping

from nbgui.persistence.archive import Archive, Json
from nbgui.persistence.codecs import ArrayCodec, AxisSizes, Codec, ListCodec, ObjectCodec, RangeCodec
from nbgui.persistence.schema import BOOLEAN, INDEX, STRING, make_count_codec
from nbgui.pipeline.page_table import MAX_COLUMN_COUNT, MAX_ROW_COUNT, CellIndex, PageTable, PageValue, TablePage

ROW, COLUMN = RangeCodec(0, MAX_ROW_COUNT, is_integer=True), RangeCodec(0, MAX_COLUMN_COUNT, is_integer=True)
PROBABILITY, LENGTH = RangeCodec(0, 1), RangeCodec(1, 10**9, is_integer=True)
CELL_INDEX = ObjectCodec(lambda: CellIndex, {"page": INDEX, "row": ROW, "column": COLUMN})


class _CheckedTextsCodec(Codec):
    def write(self, value: Mapping[CellIndex, str], archive: Archive) -> Json:
        return [CELL_INDEX.write(index, archive) | {"text": text} for index, text in value.items()]

    def read(self, stored: Json, archive: Archive, sizes: AxisSizes) -> dict[CellIndex, str]:
        return {CELL_INDEX.read(cell, archive, sizes): STRING.read(cell["text"], archive, sizes) for cell in stored}


VALUE = ObjectCodec(
    lambda: PageValue,
    {
        "row": ROW,
        "column": COLUMN,
        "box": ListCodec(RangeCodec(-1e9, 1e9)),
        "labels": ListCodec(STRING),
        "marks": ListCodec(STRING),
        "point_offsets": ListCodec(INDEX),
        "layout_confidence": PROBABILITY,
        "symbol_confidences": ListCodec(PROBABILITY),
        "note": STRING,
    },
)
PAGE = ObjectCodec(
    lambda: TablePage,
    {
        "jpeg": ("jpeg_bytes", make_count_codec("bytes")),
        "width": LENGTH,
        "height": LENGTH,
        "values": ListCodec(VALUE),
        "points": ArrayCodec("points", 2),
        "unread_boxes": ArrayCodec("areas", 4),
        "note": STRING,
    },
)
PAGE_TABLE = ObjectCodec(
    lambda: PageTable,
    {
        "name": STRING,
        "pages": ListCodec(PAGE),
        "checked": ("checked_texts", _CheckedTextsCodec()),
        "unsaved": ("has_unsaved_changes", BOOLEAN),
        "shown": ("is_shown", BOOLEAN),
    },
)
