import io
import json

import pyarrow as pa
import pytest
from digit_samples import IMAGES, LABEL_STRINGS, LABELS, PIXEL_NAMES, format_labeled_csv
from pyarrow import parquet
from samples import format_csv, load_dataset, load_pixel_rows, make_npy_bytes, make_npz_bytes

ROWS = load_pixel_rows()
PLAIN_CSV = format_csv(ROWS)
LABEL_LAST_ROWS = [[*row[1:], row[0]] for row in ROWS]
TRANSPOSED_CSV = format_labeled_csv(IMAGES.reshape(-1, 28, 28).transpose(0, 2, 1).reshape(-1, 784))


def make_parquet_bytes():
    parquet.write_table(pa.table([*IMAGES.T, LABELS], [*PIXEL_NAMES, "class"]), content := io.BytesIO())
    return content.getvalue()


ARFF_HEADER = "@relation digits\n" + "".join(f"@attribute {name} numeric\n" for name in [*PIXEL_NAMES, "class"])
CONTENT_BY_FORMAT = {
    "npy": make_npy_bytes(ROWS),
    "npz": make_npz_bytes(images=IMAGES.reshape(-1, 28, 28, 1) / 255, labels=LABELS),
    "Parquet": make_parquet_bytes(),
    "ARFF": ARFF_HEADER + "@data\n" + format_csv(LABEL_LAST_ROWS),
    "JSON": json.dumps(ROWS),
}


@pytest.mark.parametrize("file_format", CONTENT_BY_FORMAT)
def test_file_format_matches_plain_csv(write_file, file_format):
    dataset = load_dataset("digits", write_file(CONTENT_BY_FORMAT[file_format], "data"))
    assert (dataset.examples.pixels == IMAGES).all()
    assert dataset.labels.to_list() == LABEL_STRINGS


def test_multiple_training_files_are_concatenated(write_file, run_cli):
    paths = write_file(format_csv(ROWS[:25]), "first.csv"), write_file(format_csv(LABEL_LAST_ROWS[25:]), "second.csv")
    options = "--model", "textbook", "--json"
    assert (
        run_cli("train", "digits", *paths, *options)[1]
        == run_cli("train", "digits", write_file(PLAIN_CSV), *options)[1]
    )


@pytest.mark.parametrize(("name", "options"), [("EMNIST-digits.csv", {}), ("data.csv", {"transposed": True})])
def test_emnist_file_name_or_option_transposes_images(write_file, name, options):
    assert (load_dataset("digits", write_file(TRANSPOSED_CSV, name), **options).examples.pixels == IMAGES).all()


@pytest.mark.parametrize(
    ("name", "flag", "is_transposed"),
    [("data.csv", "--transposed", True), ("EMNIST-digits.csv", "--no-transposed", False)],
)
def test_transposed_flag_overrides_file_name(write_file, run_cli, name, flag, is_transposed):
    _, _, stderr = run_cli("train", "digits", write_file(TRANSPOSED_CSV, name), flag, "--model", "textbook")
    assert ("were transposed" in stderr) == is_transposed
