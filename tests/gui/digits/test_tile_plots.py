import itertools

import numpy as np

from nbgui.gui.digits.tile_plots import TileData, TilePlot


def test_sign_annotations_do_not_overlap(qapp):
    values = np.zeros(784)
    values[300:306] = [1, 0.9, -1, -0.9, 0.8, -0.8]
    values[600] = -0.5
    plot = TilePlot("Evidence").set_content(TileData(values[None], (-1, 1), ("rival", "accent"), is_signed=True))
    annotations = plot.annotation_layer.annotations
    assert [annotation.text for annotation in annotations[:2]] == ["+", "−"]
    assert not any(first.rect.intersects(second.rect) for first, second in itertools.combinations(annotations, 2))
