"""Build resources/digit_forms.npz, the extra forms, from Pendigits and the templates in resources/digit_forms.json.

The styles do not depend on the user's data, so the package ships them precomputed. Run from the repository root:

    python -m scripts.build_digit_forms [--out PATH]
"""

import argparse
import gzip
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nbgui.bayes.mixture import compute_style_means, concatenate_style_counts, fit_style_counts
from nbgui.bayes.model import Array
from nbgui.kinds.digits.augmentation import distort_strokes
from nbgui.kinds.digits.bundled_styles import BundledStyles
from nbgui.kinds.digits.edge_features import deskew_and_compute_bits
from nbgui.kinds.digits.pen_features import compute_pen_bits
from nbgui.kinds.digits.strokes import Strokes, render_strokes
from nbgui.persistence.schema import STYLE_COUNT_KEYS

REPOSITORY_ROOT = Path(__file__).parents[1]
PENDIGITS_PATH = REPOSITORY_ROOT / "data/pendigits_train.jsonl.gz"
TEMPLATES_PATH = REPOSITORY_ROOT / "resources/digit_forms.json"
OUTPUT_PATH = REPOSITORY_ROOT / "resources/digit_forms.npz"

# Tuned on held-out Pendigits writers.
DISTORTED_COPY_COUNT = 3
EDGE_STYLE_COUNT, PEN_STYLE_COUNT = 48, 64  # for each digit
TEMPLATE_COPY_COUNT, TEMPLATE_STYLE_COUNT = 60, 6


class PenSample(NamedTuple):
    label: str
    writer: str
    strokes: Strokes


def save_bundled_styles(bundled_styles: BundledStyles, path: Path) -> None:
    counts = {
        f"{block}_{name}": array.astype(np.uint16)
        for block, styles in (("edges", bundled_styles.edge_styles), ("pen", bundled_styles.pen_styles))
        for name, array in zip(STYLE_COUNT_KEYS, styles, strict=True)
    }
    np.savez_compressed(path, allow_pickle=False, pictures=bundled_styles.mean_images, **counts)


def read_pen_samples(path: Path) -> list[PenSample]:
    """Read gzipped JSON Lines whose records have the keys label, writer and strokes."""
    with gzip.open(path) as file:
        records = list(map(json.loads, file))
    return [
        PenSample(
            str(record["label"]), str(record["writer"]), [np.array(stroke, float) for stroke in record["strokes"]]
        )
        for record in records
    ]


def fit_bundled_styles(samples: Sequence[PenSample]) -> BundledStyles:
    """Fit styles to `samples`, their distorted copies, and templates of the forms that the samples lack."""
    rng = np.random.default_rng(0)
    parts = []
    for digit in range(10):
        originals = [sample.strokes for sample in samples if sample.label == str(digit)]
        distorted: list[Strokes] = [
            distort_strokes(strokes, rng) for _ in range(DISTORTED_COPY_COUNT) for strokes in originals
        ]
        # Writers of the same form differ in stroke direction.
        distorted[: len(originals)] = [_reverse_random_strokes(strokes, rng) for strokes in distorted[: len(originals)]]
        parts.append(_fit_digit_styles(originals + distorted, digit, EDGE_STYLE_COUNT, PEN_STYLE_COUNT, rng))
    # Fit each template separately; clustered with hundreds of real digits, it would be averaged away.
    for name, definition in json.loads(TEMPLATES_PATH.read_text(encoding="utf-8"))["forms"].items():
        template = [_parse_template_stroke(stroke) for stroke in definition.split(";")]
        distorted = [distort_strokes(template, rng) for _ in range(TEMPLATE_COPY_COUNT)]
        parts.append(_fit_digit_styles(distorted, int(name[0]), TEMPLATE_STYLE_COUNT, TEMPLATE_STYLE_COUNT, rng))
    edge_styles, mean_images, pen_styles = zip(*parts, strict=True)
    return BundledStyles(
        concatenate_style_counts(edge_styles), np.concatenate(mean_images), concatenate_style_counts(pen_styles)
    )


def _fit_digit_styles(
    drawings: Sequence[Strokes], digit: int, edge_style_count: int, pen_style_count: int, rng: np.random.Generator
) -> BundledStyles:
    deskewed_images, bits = deskew_and_compute_bits(np.array([render_strokes(strokes) for strokes in drawings]))
    edge_styles, assignments = fit_style_counts(bits, digit, edge_style_count, rng)
    pen_bits = np.array([compute_pen_bits(strokes) for strokes in drawings])
    pen_styles, _ = fit_style_counts(pen_bits, digit, pen_style_count, rng)
    return BundledStyles(edge_styles, compute_style_means(deskewed_images, assignments), pen_styles)


def _reverse_random_strokes(strokes: Strokes, rng: np.random.Generator) -> Strokes:
    """Reverse each stroke after the first with probability 0.5."""
    first, *others = strokes
    return [first, *(stroke[::-1] if rng.random() < 0.5 else stroke for stroke in others)]


def _parse_template_stroke(text: str) -> Array:
    """Parse "x,y x,y …" and smooth the polyline with two iterations of Chaikin's corner cutting."""
    points = np.array([point.split(",") for point in text.split()], float)
    for _ in range(2):
        cut_points = np.stack([0.75 * points[:-1] + 0.25 * points[1:], 0.25 * points[:-1] + 0.75 * points[1:]], axis=1)
        points = np.vstack([points[:1], cut_points.reshape(-1, 2), points[-1:]]) if len(points) > 2 else points
    return points


def main() -> None:
    parser = argparse.ArgumentParser(description="Build the bundled styles from Pendigits and the templates.")
    parser.add_argument("--out", type=Path, default=OUTPUT_PATH, help="output file (default: %(default)s)")
    output_path = parser.parse_args().out
    save_bundled_styles(fit_bundled_styles(read_pen_samples(PENDIGITS_PATH)), output_path)


if __name__ == "__main__":
    main()
