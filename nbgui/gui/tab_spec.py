"""The declaration of a data kind's tab."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum
from importlib import import_module
from pathlib import Path

from PySide6.QtWidgets import QWidget

from nbgui.assets import get_asset_path
from nbgui.gui.common.panel import QueryPanel
from nbgui.gui.common.views.view import View, ViewContext
from nbgui.gui.common.widgets.figure import Figure
from nbgui.pipeline.options import TrainingOptions
from nbgui.pipeline.queries import Query
from nbgui.pipeline.training import TrainingInputs, TrainingRun
from nbgui.session.state import Session

# A lambda around a lazily imported class defers the import until the view is first shown.
type ViewFactory = Callable[[ViewContext], View]


class TabId(Enum):
    """The tabs of the window, one for each data kind. The values are the titles."""

    DIGITS = "Digits"
    TEXT = "Text"
    TABLE = "Table"

    @classmethod
    def from_kind_name(cls, kind_name: str) -> TabId:
        return cls[kind_name.upper()]

    @property
    def kind_name(self) -> str:
        return self.name.lower()


class ViewId(Enum):
    """The views below a query panel. The values are the titles."""

    CALCULATION = "Calculation"
    HEATMAPS = "Heatmaps"
    STYLES = "Styles"
    DRAWINGS = "Drawings"
    WORDS = "Words"
    COLUMNS = "Columns"


@dataclass(frozen=True)
class SampleDataset:
    file_name: str
    test_file_name: str | None = None
    training_options: TrainingOptions | None = None
    query: Query | None = None
    attribution: str = ""

    @property
    def path(self) -> Path:
        return get_asset_path(self.file_name)

    @property
    def test_path(self) -> Path | None:
        return get_asset_path(self.test_file_name) if self.test_file_name else None


@dataclass(frozen=True)
class TabSpec:
    object_name_prefix: str
    samples: Mapping[str, SampleDataset]  # The first sample is the default.
    panel_factory: Callable[[ViewContext], QueryPanel]
    panel_height_percent: int
    views: Mapping[ViewId, ViewFactory]
    primary_options: tuple[str, ...]  # The other options are under Settings.
    build_importance_figures: Callable[[TrainingRun], list[Figure]]  # for the report
    column_roles: tuple[str, ...] = ()  # assignable roles; empty if the tab has no sheet editor
    create_empty_inputs: Callable[[QWidget], TrainingInputs | None] | None = None  # for a new dataset
    new_action_title: str = ""
    view_conditions: Mapping[ViewId, Callable[[Session], bool]] = field(default_factory=dict)  # Others always show.


def get_tab_spec(kind_name: str) -> TabSpec:
    """Import the spec on demand, so that a tab does not load the libraries of the others."""
    return import_module(f"nbgui.gui.{kind_name}.tab_spec").TAB_SPEC
