import io
import zipfile
from pathlib import Path

import numpy as np
import pytest
from samples import make_zip_bytes

import nbgui
from nbgui.errors import InputError
from nbgui.io.format_detection import MODEL_HEADER_NAME as HEADER

LEGACY_DIRECTORY = Path(__file__).parents[1] / "fixtures/format_1_and_2"


def make_modified_model(**transforms):
    with zipfile.ZipFile(LEGACY_DIRECTORY / "table-1.nbgui") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    return make_zip_bytes(files | {name: transform(files[name]) for name, transform in transforms.items()})


def test_newer_format_is_refused(write_file):
    with pytest.raises(InputError, match="newer nbgui"):
        nbgui.load(
            write_file(make_modified_model(**{HEADER: lambda text: text.replace(b'"version": 1', b'"version": 99')}))
        )


def test_pickled_array_is_refused(write_file):
    np.save(pickled := io.BytesIO(), np.array([{}]))
    with pytest.raises(InputError, match=r"damaged.*pickle"):
        nbgui.load(write_file(make_modified_model(**{"0.npy": lambda _: pickled.getvalue()})))


def test_corrupted_byte_is_refused_unless_it_is_unused_metadata(write_file):
    original = (LEGACY_DIRECTORY / "table-1.nbgui").read_bytes()
    rng = np.random.default_rng(0)
    probabilities, trial_count = [], 100
    for _ in range(trial_count):
        content = bytearray(original)
        content[rng.integers(len(content))] ^= int(rng.integers(1, 256))
        try:
            model = nbgui.load(write_file(content))
        except InputError:
            continue
        probabilities.append(model.predict_proba([2, "S"])[0, 0])
    # No checksum covers zip metadata such as timestamps, so some files must load and others must not.
    assert 0 < len(probabilities) < trial_count
    np.testing.assert_allclose(probabilities, 28 / 43)
