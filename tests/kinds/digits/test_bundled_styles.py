import gzip
import json

import numpy as np
import pytest

from nbgui.kinds.digits.bundled_styles import load_bundled_styles


@pytest.mark.parametrize("block_name", ["edge_styles", "pen_styles"])
def test_bundled_styles_count_every_pendigits_sample(pytestconfig, block_name):
    with gzip.open(pytestconfig.rootpath / "data/pendigits_train.jsonl.gz") as file:
        sample_counts = np.bincount([int(json.loads(line)["label"]) for line in file])
    styles = getattr(load_bundled_styles(), block_name)
    # Each sample is counted with its 3 distorted copies, and each template 60 times.
    template_counts = np.bincount(styles.style_classes, styles.style_sizes) - 4 * sample_counts
    assert (template_counts % 60 == 0).all()
    assert template_counts.sum() > 0
