import gzip

import numpy as np
import openpyxl
import pytest
from digit_samples import IMAGES, LABEL_STRINGS, PIXEL_NAMES, format_labeled_csv, resize_images
from samples import LI_HANG_PATH, POSTS_PATH, format_csv, load_dataset, load_pixel_rows, make_xlsx_bytes, make_zip_bytes

import nbgui
from nbgui.errors import InputError

ROWS = load_pixel_rows()
PLAIN_CSV = format_csv(ROWS)
LABEL_LAST_ROWS = [[*row[1:], row[0]] for row in ROWS]
UNIT_RANGE_ROWS = [[row[0], *(f"{pixel / 255:.4f}" for pixel in row[1:])] for row in ROWS]
CSV_VARIANTS = {
    "clean.csv": PLAIN_CSV,
    "header and CRLF.CSV": format_csv([["Label", *PIXEL_NAMES], *ROWS], line_terminator="\r\n"),
    "old mac.csv": format_csv(ROWS, line_terminator="\r"),
    "no final newline.csv": PLAIN_CSV.strip(),
    "bom.csv": "\ufeff" + PLAIN_CSV,
    "utf16.txt": format_csv(ROWS, "\t").encode("utf-16"),
    "gbk 数字.csv": format_csv([["标签", *PIXEL_NAMES], *ROWS]).encode("gbk"),
    "semicolons.csv": format_csv(ROWS, ";"),
    "spaces.txt": format_csv(ROWS, " "),
    "stray spaces.csv": format_csv(ROWS, " , "),
    "blank lines.csv": "\n" + format_csv(ROWS, line_terminator="\n\n"),
    "title.csv": "My digits\n\n" + format_csv([["label", *PIXEL_NAMES], *ROWS]),
    "trailing columns.csv": format_csv(ROWS, line_terminator=",,\n"),
    "quoted.csv": format_csv([[f'"{cell}"' for cell in row] for row in ROWS]),
    "label last.csv": format_csv(LABEL_LAST_ROWS),
    "openml.csv": format_csv([[*PIXEL_NAMES[1:], "pixel784", "class"], *LABEL_LAST_ROWS]),
    "pandas index.csv": format_csv([["", "label", *PIXEL_NAMES], *([number, *row] for number, row in enumerate(ROWS))]),
    "r row names.csv": format_csv(
        [[*PIXEL_NAMES, "y"], *([f'"{number}"', *row] for number, row in enumerate(LABEL_LAST_ROWS, 1))]
    ),
    "numbered header.csv": format_csv([range(785), *ROWS]),
    "savetxt.csv": format_csv([[f"{cell:.18e}" for cell in row] for row in ROWS]),
    "fractions.csv": format_csv(UNIT_RANGE_ROWS),
    "decimal commas.csv": format_csv(UNIT_RANGE_ROWS, ";").replace(".", ","),
    "dark on white.csv": format_csv([row[0], *(255 - pixel for pixel in row[1:])] for row in ROWS),
    "label among pixels.csv": format_csv([*row[1:300], row[0], *row[300:]] for row in [["label", *PIXEL_NAMES], *ROWS]),
    "label among fractions.csv": format_csv(
        [*row[1:300], row[0], *row[300:]] for row in [["label", *PIXEL_NAMES], *UNIT_RANGE_ROWS]
    ),
    "many side columns.csv": format_csv([["label", *PIXEL_NAMES, *"abcdef"], *([*row, *"uvwxy", ""] for row in ROWS)]),
    "exported predictions.csv": format_csv(
        [["digit", *PIXEL_NAMES, "prediction", "confidence", "note"], *([*row, 3, 0.5, ""] for row in ROWS)]
    ),
    "packed.csv.gz": gzip.compress(PLAIN_CSV.encode()),
    "packed.zip": make_zip_bytes({"a.csv": PLAIN_CSV, "__MACOSX/._a.csv": "x"}),
    "book.xlsx": make_xlsx_bytes(ROWS),
}


@pytest.mark.parametrize("name", CSV_VARIANTS)
def test_csv_variant_matches_plain_csv(write_file, name):
    dataset = load_dataset("digits", write_file(CSV_VARIANTS[name], name))
    assert (dataset.examples.pixels == IMAGES).all()
    assert dataset.labels.to_list() == LABEL_STRINGS


def test_word_labels_merge_case_insensitively_but_single_letters_do_not(write_file):
    names = ["a", "A", "Shirt", "shirt", "Shirt", "鞋"]
    dataset = load_dataset(
        "digits", write_file(format_csv([name, *row[1:]] for name, row in zip(names, ROWS, strict=False)))
    )
    assert dataset.labels.to_list() == ["a", "A", "Shirt", "Shirt", "Shirt", "鞋"]
    assert "Shirt = shirt" in " ".join(dataset.read_summary)


def test_label_zero_is_distinguished_from_white_background(write_file):
    dataset = load_dataset("digits", write_file(format_csv([0, *(255 - image)] for image in IMAGES)))
    assert (dataset.examples.pixels == IMAGES).all()


def test_small_images_are_inverted_before_resizing(write_file):
    pixels = resize_images(IMAGES, 16)
    light, dark = (load_dataset("digits", write_file(format_labeled_csv(rows))) for rows in (pixels, 255 - pixels))
    assert (light.examples.pixels == dark.examples.pixels).all()


def test_sheet_option_selects_worksheet(tmp_path):
    workbook = openpyxl.Workbook()
    for worksheet, rows in ((workbook.active, ROWS[:12]), (workbook.create_sheet("second"), ROWS[12:20])):
        for row in rows:
            worksheet.append(row)
    workbook.save(path := tmp_path / "book.xlsx")
    assert load_dataset("digits", path, sheet="second").labels.to_list() == LABEL_STRINGS[12:20]


def test_unlabeled_images_are_read(write_file):
    assert (
        load_dataset("digits", write_file(format_csv([range(784), *IMAGES.tolist()]))).examples.pixels == IMAGES
    ).all()


def test_training_on_unlabeled_images_is_rejected(write_file):
    with pytest.raises(InputError, match="no labels"):
        nbgui.train("digits", write_file(format_csv([range(784), *IMAGES.tolist()])))


@pytest.mark.parametrize("pixel", ["256", "-1", "1000", "abc", "", "nan"])
@pytest.mark.parametrize("column", [300, 784])
def test_invalid_pixel_error_reports_line(write_file, pixel, column):
    rows = load_pixel_rows(400)  # more than one block
    rows[350][column] = pixel
    with pytest.raises(InputError, match=rf"data\.csv, line 352: (column {column + 1}|found 784)"):
        load_dataset("digits", write_file("\n" + format_csv(rows)))


INVALID_CONTENT_BY_MESSAGE = {
    "empty": "",
    "header and no rows": format_csv([["label", *PIXEL_NAMES]]),
    "line 21: found 700 columns, expected 785": format_csv([*ROWS[:20], ROWS[20][:700], *ROWS[21:]]),
    "cut off": gzip.compress(PLAIN_CSV.encode())[:-200],
    "two classes": format_csv([7, *row[1:]] for row in ROWS),
    "found 75 columns, expected 784": format_csv(row[:75] for row in ROWS),
    "Text tab": POSTS_PATH.read_bytes(),
    "Table tab": LI_HANG_PATH.read_bytes(),
}


@pytest.mark.parametrize("expected_message", INVALID_CONTENT_BY_MESSAGE)
def test_invalid_file_prints_single_line_error(write_file, run_cli, expected_message):
    status, stdout, stderr = run_cli("train", "digits", write_file(INVALID_CONTENT_BY_MESSAGE[expected_message]))
    assert (status, stdout, stderr.count("\n")) == (2, "", 1)
    assert "data.csv" in stderr
    assert expected_message in stderr


def test_image_count_above_limit_is_rejected(write_file, monkeypatch):
    monkeypatch.setattr("nbgui.kinds.digits.csv_body.MAX_IMAGE_COUNT", 30)
    with pytest.raises(InputError, match="limit"):
        load_dataset("digits", write_file(PLAIN_CSV))


def test_buffer_grows_beyond_initial_capacity(tmp_path, monkeypatch):
    monkeypatch.setattr("nbgui.kinds.digits.csv_body.INITIAL_BUFFER_BYTES", 2000)
    monkeypatch.setattr("nbgui.io.streams.READ_CHUNK_SIZE", 8000)
    (path := tmp_path / "digits.csv").write_text(PLAIN_CSV * 3)
    assert (load_dataset("digits", path).examples.pixels == np.tile(IMAGES.reshape(-1, 784), (3, 1))).all()


def test_pixel_columns_are_ordered_by_name(write_file):
    order = sorted(range(784), key=PIXEL_NAMES.__getitem__)
    rows = [[row[0], *(row[1 + index] for index in order)] for row in [["label", *PIXEL_NAMES], *ROWS]]
    assert (load_dataset("digits", write_file(format_csv(rows))).examples.pixels == IMAGES).all()


def test_label_column_does_not_replace_missing_pixel_column(write_file):
    with pytest.raises(InputError, match=r"783 .*pixels"):
        load_dataset("digits", write_file(format_csv(row[:-1] for row in [["label", *PIXEL_NAMES], *ROWS])))


def test_blank_corner_pixel_is_not_inferred_as_label(write_file):
    pixels = resize_images(IMAGES, 8)
    pixels[:, 0], pixels[:, 1:3] = 0, 200
    assert (
        load_dataset("digits", write_file(format_labeled_csv(pixels, label_last=True))).labels.to_list()
        == LABEL_STRINGS
    )


@pytest.mark.parametrize("column_offset_scale", [0, 1])
def test_table_without_spatial_correlation_is_rejected(write_file, column_offset_scale):
    rng = np.random.default_rng(0)
    values = rng.integers(0, 6, (40, 64)) + column_offset_scale * rng.integers(0, 60, 64)
    with pytest.raises(InputError, match="do not look like images") as exception_info:
        load_dataset("digits", write_file(format_labeled_csv(values)))
    assert exception_info.value.kind == "table"
