"""The project file format: for each tab, its file paths and everything that the user typed, drew or selected."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

lazy import pyarrow as pa
lazy from pyarrow import parquet

from nbgui.assets import get_asset_path, is_asset
from nbgui.io.format_detection import PROJECT_HEADER_NAME
from nbgui.persistence.archive import Archive, Json, create_archive, open_archive
from nbgui.persistence.codecs import AxisSizes, Codec, ListCodec, ObjectCodec, OptionalCodec, OptionGroupCodec
from nbgui.persistence.page_table_codec import PAGE_TABLE
from nbgui.persistence.schema import (
    BOOLEAN,
    COSTS,
    DRAWING,
    INDEX,
    INTEGER,
    PRIORS,
    STRING,
    TRAINING_OPTIONS,
    USER_EXAMPLES,
)
from nbgui.pipeline.label_edits import LabelEdit
from nbgui.pipeline.options import (
    Costs,
    DecisionOptions,
    Priors,
    ReadOptions,
    TrainingOptions,
    parse_costs,
    parse_priors,
)
from nbgui.pipeline.page_table import PageTable
from nbgui.pipeline.queries import Drawing, Query, UserExample
from nbgui.pipeline.review_state import SHORTCUT_KEYS, ReviewState
lazy from nbgui.io.sheet import Sheet

VERSION = 2
SUFFIX = ".nbproj"

# An alias, because a dataclass would import Arrow to evaluate the field's annotation.
type SavedRows = Sheet | None


@dataclass(frozen=True, eq=False)
class SavedSource:
    paths: tuple[Path, ...]
    checksums: tuple[int, ...]
    read_options: ReadOptions
    title: str
    rows: SavedRows  # if they were typed or edited
    has_uncertainty_sampled_rows: bool = False
    label_edits: tuple[LabelEdit, ...] = ()  # in place of `rows`, for a source without a sheet

    @property
    def is_edited(self) -> bool:
        return self.rows is not None or bool(self.label_edits)


@dataclass(frozen=True, eq=False)
class SavedTab:
    kind: str
    source: SavedSource
    test: SavedSource | None
    training_options: TrainingOptions
    costs: Costs
    user_examples: tuple[UserExample, ...]
    query: Query | None
    review_state: ReviewState = field(default_factory=ReviewState)
    priors: Priors = ()
    page_table: PageTable | None = None
    is_saved_in_project: bool = False  # whether it comes from a project that the user saved; not stored

    @property
    def decision_options(self) -> DecisionOptions:
        return DecisionOptions(self.costs, self.priors)

    @property
    def paths(self) -> tuple[Path, ...]:
        return self.source.paths + (self.test.paths if self.test else ())


@dataclass(frozen=True, eq=False)
class Project:
    active_kind: str  # the kind whose tab is shown
    tabs: tuple[SavedTab, ...]

    def find_external_paths(self, directory: Path) -> list[Path]:
        """Return the referenced paths outside `directory`, except bundled assets."""
        paths = (path for tab in self.tabs for path in tab.paths if not is_asset(path))
        # The lexical check comes first, since resolving a path on a network share would contact the server.
        root = directory.resolve()
        return [path for path in paths if not (path.is_relative_to(root) and path.resolve().is_relative_to(root))]


class _PathCodec(Codec):
    """A bundled sample by name, or a file by its path relative to the project's directory."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def write(self, value: Path, archive: Archive) -> Json:
        if is_asset(value):
            return {"sample": value.name}
        value = value.resolve()
        with suppress(ValueError):  # On Windows, no relative path leads to another drive.
            value = Path(os.path.relpath(value, self.directory))
        return {"file": value.as_posix()}

    def read(self, stored: Json, archive: Archive, sizes: AxisSizes) -> Path:
        if "sample" in stored:
            return get_asset_path(Path(stored["sample"]).name)
        return Path(os.path.normpath(self.directory / stored["file"]))


class _QueryCodec(Codec):
    def write(self, value: Query, archive: Archive) -> Json:
        if isinstance(value, Drawing):
            return {"drawing": DRAWING.write(value, archive)}
        return {"cells": dict(value)} if isinstance(value, Mapping) else {"message": value}

    def read(self, stored: Json, archive: Archive, sizes: AxisSizes) -> Any:
        if "drawing" in stored:
            return DRAWING.read(stored["drawing"], archive, sizes)
        if "cells" in stored:
            return {name: str(cell) for name, cell in stored["cells"].items()}
        return str(stored["message"])


class _ReviewStateCodec(Codec):
    def write(self, value: ReviewState, archive: Archive) -> Json:
        return {
            "kept_labels": sorted(value.kept_labels),
            "class_keys": dict(value.class_keys),
            "class_names": value.class_names,
        }

    def read(self, stored: Json, archive: Archive, sizes: AxisSizes) -> ReviewState:
        if stored is None:  # format 1
            return ReviewState()
        kept_labels = frozenset((str(digest), str(label)) for digest, label in stored["kept_labels"])
        if not stored["class_keys"].keys() <= set(SHORTCUT_KEYS):
            raise ValueError(f"class_keys has a key outside {SHORTCUT_KEYS}")
        class_keys = tuple((key, str(name)) for key, name in stored["class_keys"].items())
        return ReviewState(kept_labels, class_keys, tuple(map(str, stored.get("class_names", ()))))


class _SheetCodec(Codec):
    """The cells are a Parquet file of strings."""

    def write(self, value: Sheet, archive: Archive) -> Json:
        parquet.write_table(pa.table(list(value.columns), list(value.column_names)), buffer := pa.BufferOutputStream())
        name = f"{len(archive.zip_file.filelist)}.parquet"
        archive.zip_file.writestr(name, buffer.getvalue().to_pybytes())
        layout = {"named": value.has_header, "separator": value.separator, "decimal": value.decimal_mark}
        declarations = {"types": dict(value.declared_types), "values": dict(value.declared_values)}
        worksheets = {"worksheet": value.worksheet_name, "worksheets": value.worksheet_names}
        return {"cells": name} | declarations | layout | worksheets

    def read(self, stored: Json, archive: Archive, sizes: AxisSizes) -> Sheet:
        table = parquet.ParquetFile(pa.BufferReader(archive.zip_file.read(stored["cells"]))).read()
        sheet = Sheet.from_columns(table.column_names, [column.combine_chunks() for column in table.columns])
        return replace(
            sheet,
            has_header=stored["named"],
            separator=stored["separator"],
            decimal_mark=stored["decimal"],
            declared_types=stored["types"],
            declared_values={name: tuple(map(str, values)) for name, values in stored.get("values", {}).items()},
            worksheet_name=str(stored.get("worksheet", "")),
            worksheet_names=tuple(map(str, stored.get("worksheets", ()))),
        )


def _build_project_codec(directory: Path) -> ObjectCodec:
    label_edit = ObjectCodec(lambda: LabelEdit, {"row": INDEX, "digest": STRING, "label": STRING})
    source = ObjectCodec(
        lambda: SavedSource,
        {
            "files": ("paths", ListCodec(_PathCodec(directory), "files")),
            "checksums": ListCodec(INTEGER, "files"),
            "reading": ("read_options", OptionGroupCodec(ReadOptions)),
            "title": STRING,
            "has_hard_rows": ("has_uncertainty_sampled_rows", BOOLEAN),
            "rows": OptionalCodec(_SheetCodec()),
            "label_edits": OptionalCodec(ListCodec(label_edit), default=()),
        },
    )
    tab = ObjectCodec(
        lambda: SavedTab,
        {
            "kind": STRING,
            "data": ("source", source),
            "test": OptionalCodec(source),
            "settings": ("training_options", TRAINING_OPTIONS),
            "costs": COSTS,
            "priors": PRIORS,
            "lessons": ("user_examples", USER_EXAMPLES),
            "question": ("query", OptionalCodec(_QueryCodec())),
            "review": ("review_state", _ReviewStateCodec()),
            "page_table": OptionalCodec(PAGE_TABLE),
        },
    )
    return ObjectCodec(lambda: Project, {"front": ("active_kind", STRING), "tabs": ListCodec(tab)})


def write_project(path: Path, project: Project, mode: int = 0o666) -> None:
    with create_archive(path, mode) as archive:
        archive.write_header(
            PROJECT_HEADER_NAME,
            {"version": VERSION} | _build_project_codec(path.resolve().parent).write(project, archive),
        )


def read_project(path: Path) -> Project:
    with open_archive(path, "project", PROJECT_HEADER_NAME, VERSION) as (archive, header):
        project: Project = _build_project_codec(path.resolve().parent).read(header, archive, {})
        tabs = (replace(tab, costs=parse_costs(tab.costs), priors=parse_priors(tab.priors)) for tab in project.tabs)
        return replace(project, tabs=tuple(tabs))
