"""Load the extra forms: styles learned from pen-written digits, precomputed by scripts/build_digit_forms.py."""

from functools import cache
from typing import NamedTuple

import numpy as np

from nbgui.assets import get_asset_path
from nbgui.bayes.mixture import StyleCounts
from nbgui.bayes.model import Array
from nbgui.persistence.schema import STYLE_COUNT_KEYS


class BundledStyles(NamedTuple):
    edge_styles: StyleCounts
    mean_images: Array  # the mean deskewed image of each edge style
    pen_styles: StyleCounts


@cache
def load_bundled_styles() -> BundledStyles:
    with np.load(get_asset_path("digit_forms.npz")) as archive:
        edge_styles, pen_styles = (
            StyleCounts(*(archive[f"{block}_{key}"].astype(np.int32) for key in STYLE_COUNT_KEYS))
            for block in ("edges", "pen")
        )
        return BundledStyles(edge_styles, archive["pictures"], pen_styles)
