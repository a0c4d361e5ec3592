"""Accuracy and speed on whole pages: generated photos of tables, and real pages.

The costs in nbgui/kinds/digits were tuned on the tables of the tuning writers. The report uses the other writers, whom
the bundled styles of the benchmark's model exclude.
"""

import io
import time
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path
from unittest.mock import patch

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

import nbgui
from nbgui.assets import get_asset_path
from nbgui.kinds.digits.photo_reader import read_photos
from scripts.build_digit_forms import PENDIGITS_PATH, fit_bundled_styles, read_pen_samples

TABLE_COUNT = 150
SUPERSAMPLING = 2
CONFIDENCE_THRESHOLD = 0.9
# The symbols of the files in the corpus's pages/ directory. The readings of the photos and scans are model-labelled.
EXPECTED_TEXTS = {
    "one_row.jpg": "05221859",
    "five_rows.jpg": "12345 6879 88888 66666 77777",
    "a4_scan_ten_rows.jpg": " ".join(digit * 10 for digit in "1234567890"),
    "widely_spaced_row_3460.png": "3460",
    "page6.png": "4821 907 15630 72 3384 650",
    "page_grid.png": "12 85 90 13 72 64 14 58 77",
    "row_two.png": "12 85",
    "row_decimal.png": "-3.50",
    "decimal_2.74.png": "2.74",
    "minus_63.png": "-63",
    "sheet_on_dark_desk_40726.png": "40726",
    "three_rows_407_931_265.png": "407 931 265",
}


def train_without_writers(is_tuning):
    """Return the window's model with styles that exclude the tuning or the reporting writers, and their samples."""
    samples = read_pen_samples(PENDIGITS_PATH)
    writers = sorted({sample.writer for sample in samples})[0 if is_tuning else 1 :: 3]
    bundled_styles = fit_bundled_styles([sample for sample in samples if sample.writer not in writers])
    with patch("nbgui.kinds.digits.kind.load_bundled_styles", return_value=bundled_styles):
        model = nbgui.train("digits", get_asset_path("mnist_train.csv.gz"))
    return model, [[sample for sample in samples if sample.writer == writer] for writer in writers]


def _generate_text(rng, decimal_mark):
    digits = "".join(map(str, rng.integers(10, size=rng.integers(1, 6))))
    if len(digits) > 1 and rng.random() < 0.4:
        position = rng.integers(1, len(digits))
        digits = digits[:position] + decimal_mark + digits[position:]
    return "-" + digits if rng.random() < 0.25 else digits


def _write_character(character, samples, rng):
    if character == "-":
        strokes, top = [np.array([[0, 0], [rng.uniform(0.3, 0.6), rng.normal(0, 0.03)]])], rng.normal(0, 0.07)
    elif character == ".":
        strokes, top = [np.array([[0, 0], rng.uniform(0, 0.05, 2)])], rng.normal(0.44, 0.04)
    elif character == ",":
        strokes, top = [np.array([[0.08, 0], [0.07, 0.13], [0, 0.27]]) * rng.uniform(0.8, 1.3)], rng.normal(0.38, 0.04)
    else:
        matches = [sample.strokes for sample in samples if sample.label == character]
        points = np.concatenate(strokes := matches[rng.integers(len(matches))])
        width, height = np.ptp(points, axis=0)
        scale = rng.lognormal(0, 0.08) / max(height, 0.6 * width)
        strokes = [(stroke - points.min(axis=0)) * scale for stroke in strokes]
        top = rng.normal(0, 0.05) - scale * height / 2
    return [stroke + np.array([0, top]) for stroke in strokes]


def _write_text(text, samples, rng):
    """Return the strokes of `text`, with a digit height of 1, the left edge at x = 0 and the middle at y = 0."""
    strokes, left = [], 0
    for character in text:
        parts = _write_character(character, samples, rng)
        strokes += [part + np.array([left, 0]) for part in parts]
        left += np.concatenate(parts)[:, 0].max() + rng.uniform(0.1, 0.4)
    return strokes


def generate_table(samples, rng):
    """Return a JPEG photo of a table in the handwriting of `samples`, and the text at each (row, column)."""
    row_count, column_count, decimal_mark = rng.integers(4, 9), rng.integers(1, 5), rng.choice([".", ","])
    texts = {
        (row, column): _generate_text(rng, decimal_mark)
        for row in range(1, row_count + 1)
        for column in range(1, column_count + 1)
        if row == 1 or column == 1 or rng.random() > 0.08
    }
    strokes_by_cell = {cell: _write_text(text, samples, rng) for cell, text in texts.items()}
    widths = {cell: np.concatenate(strokes)[:, 0].max() for cell, strokes in strokes_by_cell.items()}
    ruling, is_right_aligned = rng.choice(["plain", "ruled", "grid"]), rng.random() < 0.3
    padding, row_height = rng.uniform(0.4 if ruling == "grid" else 0.9, 1.5), rng.uniform(1.6, 2.4)
    column_widths = [max(widths[cell] for cell in widths if cell[1] == column) for column in range(1, column_count + 1)]
    edges = 1.5 + np.cumsum([0, *np.add(column_widths, 2 * padding)])
    levels = 1.5 + row_height * np.arange(row_count + 1)
    unit = SUPERSAMPLING * rng.uniform(30, 70)
    page = Image.new("L", (int(unit * (edges[-1] + 1.5)), int(unit * (levels[-1] + 1.5))), int(rng.uniform(215, 250)))
    draw, line_level, line_width = ImageDraw.Draw(page), int(rng.uniform(50, 190)), rng.integers(2, 6)
    left, right = edges[[0, -1]] if ruling == "grid" else (0, edges[-1] + 1.5)
    lines = [] if ruling == "plain" else [(left, y, right, y) for y in levels]
    for line in lines + ([(x, levels[0], x, levels[-1]) for x in edges] if ruling == "grid" else []):
        draw.line(np.multiply(line, unit).tolist(), line_level, line_width)
    ink_level, pen_radius = int(rng.uniform(15, 90)), unit * rng.uniform(0.025, 0.05)
    baseline_gap = rng.uniform(0.03, 0.3) if ruling == "ruled" else (row_height - 1) / 2
    for (row, column), strokes in strokes_by_cell.items():
        x = edges[column] - padding - widths[row, column] if is_right_aligned else edges[column - 1] + padding
        origin = np.array([x, levels[row] - baseline_gap - 0.5]) + rng.normal(0, [0.1, 0.04])
        for stroke in strokes:
            points = (stroke + origin) * unit
            draw.line(points.ravel().tolist(), ink_level, round(2 * pen_radius), "curve")
            for point in points[[0, -1]].tolist():
                draw.circle(point, pen_radius, ink_level)
    return _simulate_photo(page.reduce(SUPERSAMPLING), rng), texts


def _simulate_photo(page, rng):
    """Tilt `page`, put it on a dark desk at times, and add uneven light, blur and noise."""
    surface_level = page.getpixel((0, 0))
    if rng.random() < 0.3:
        surface_level, margin = int(rng.uniform(25, 100)), int(rng.uniform(0.03, 0.2) * max(page.size))
        desk = Image.new("L", (page.width + 2 * margin, page.height + 2 * margin), surface_level)
        desk.paste(page, (margin, margin))
        page = desk
    page = page.rotate(rng.uniform(-3, 3), Image.Resampling.BICUBIC, expand=True, fillcolor=surface_level)
    values = np.asarray(page.filter(ImageFilter.GaussianBlur(rng.uniform(0.3, 1))), np.float32)
    y, x = np.ogrid[0 : 1 : page.height * 1j, 0 : 1 : page.width * 1j]
    values = values * (1 - rng.uniform(0, 0.35) * np.hypot(x - rng.random(), y - rng.random()))
    values += rng.uniform(1, 6) * rng.standard_normal(values.shape, np.float32)
    Image.fromarray(values.clip(0, 255).astype(np.uint8)).save(file := io.BytesIO(), "JPEG", quality=85)
    return file.getvalue()


def _read_page(model, content):
    return model.classifier.read_pages(read_photos([("page", content)]).examples.handwriting[0])[0]


def count_table_outcomes(model, tables):
    """Return the counts of correct and of all numbers for each task."""
    counts = Counter()
    for content, texts in tables:
        for number in _read_page(model, content).numbers:
            is_correct = texts.get((number.row, number.column)) == number.text
            is_confident = number.confidence > CONFIDENCE_THRESHOLD
            counts.update(correct=is_correct, confident=is_confident, both=is_correct and is_confident)
        counts["total"] += len(texts)
    return {
        "numbers that are wholly right and in the right cell": (counts["correct"], counts["total"]),
        f"numbers with a confidence over {CONFIDENCE_THRESHOLD} that are right": (counts["both"], counts["confident"]),
    }


def _count_real_page_outcomes(model, directory):
    error_count = symbol_count = 0
    for name, text in EXPECTED_TEXTS.items():
        expected, actual = (
            "".join(value.split()) for value in (text, _read_page(model, (directory / name).read_bytes()).text)
        )
        match_count = sum(block.size for block in SequenceMatcher(None, expected, actual, False).get_matching_blocks())
        error_count += max(len(expected), len(actual)) - match_count
        symbol_count += len(expected)
    return {"symbols of the sample pages that are right": (symbol_count - error_count, symbol_count)}


def _time_prediction(model, data):
    start = time.perf_counter()
    model.predict(data)
    return time.perf_counter() - start


def benchmark_pages(scratch_directory, corpora_directory):
    yield "Task", "Result", "Count"
    model, samples_by_writer = train_without_writers(is_tuning=False)
    rng = np.random.default_rng(1)
    tables = (generate_table(samples_by_writer[index % len(samples_by_writer)], rng) for index in range(TABLE_COUNT))
    counts = count_table_outcomes(model, tables)
    if corpora_directory:
        counts |= _count_real_page_outcomes(model, Path(corpora_directory, "pages"))
    for task, (count, total) in counts.items():
        yield task, f"{count / total:.1%}", f"{count:,} of {total:,}"
    for name in ("numbers", "pages/a4_scan_ten_rows.jpg") if corpora_directory else ():
        seconds = min(_time_prediction(model, Path(corpora_directory, name)) for _ in range(3))
        yield f"time to predict {name}", f"{seconds:.2f} s", "best of 3"


PARTS = {"pages": benchmark_pages}
