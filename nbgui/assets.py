"""The data and resources that ship with the package."""

from functools import cache
from importlib.resources import files
from pathlib import Path


@cache
def get_asset_path(name: str) -> Path:
    return Path(str(files("nbgui_assets") / name))


def is_asset(path: Path) -> bool:
    return path.parent == get_asset_path("icon.svg").parent
