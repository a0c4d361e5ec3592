"""The data kinds by name. Each is imported on demand, so that none loads another's libraries."""

from importlib import import_module

from nbgui.errors import InputError
from nbgui.formatting import format_list
from nbgui.pipeline.data_kind import DataKind
from nbgui.pipeline.model_specs import KIND_NAMES

__all__ = ["KIND_NAMES", "get_data_kind"]


def get_data_kind(name: str) -> DataKind:
    if name not in KIND_NAMES:
        raise InputError(f"there is no kind “{name}”; choose from {format_list(KIND_NAMES)}")
    return import_module(f"nbgui.kinds.{name}.kind").KIND
