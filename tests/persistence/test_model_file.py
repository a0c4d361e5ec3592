import contextlib
import copy
import errno
import io
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import LI_HANG_PATH, generate_inflected_texts, generate_texts, load_mnist, make_npy_bytes, make_zip_bytes

import nbgui
from nbgui.errors import InputError
from nbgui.io.format_detection import MODEL_HEADER_NAME as HEADER
from nbgui.pipeline.model_specs import MODELS_BY_KIND

LEGACY_DIRECTORY = Path(__file__).parents[1] / "fixtures/format_1_and_2"


@given(
    st.sampled_from(["textbook", "styles", "auto", "set", "bag", "bernoulli", "complement", None]),
    st.sampled_from([0, "1/3", 1]),
    st.integers(0, 99),
)
def test_loaded_model_predicts_as_the_saved_one(tmp_path, name, smoothing, seed):
    rng = np.random.default_rng(seed)
    if name in ("textbook", "styles"):
        kind, examples = "digits", load_mnist(400)[0][rng.permutation(400)[:25]]
    elif name:
        kind, examples = "text", generate_texts(25, seed=seed)[0]
    else:
        kind, examples = "table", [[rng.choice(["a", "b", "?"]), rng.normal()] for _ in range(25)]
    labels = ["-1", "中", "<b>"] * 5
    model = nbgui.train(kind, examples[:15], labels, model=name, smoothing=smoothing, costs={("中", "-1"): 4}, folds=2)
    model.save(tmp_path / "model")
    loaded = nbgui.load(tmp_path / "model")
    assert (loaded.predict_proba(examples) == model.predict_proba(examples)).all()
    assert loaded.predict(examples) == model.predict(examples)


@pytest.mark.parametrize(("call", "error"), [("os.fsync", errno.ENOSPC), ("pathlib.Path.open", errno.EROFS)])
def test_write_error_preserves_the_existing_file(write_file, tmp_path, monkeypatch, call, error):
    def raise_error(*_):
        raise OSError(error, "the system's reason")

    model, path = nbgui.train("table", LI_HANG_PATH), write_file("old")
    with monkeypatch.context() as patch:
        patch.setattr(call, raise_error)
        with pytest.raises(InputError, match=r"the system's reason.*unchanged"):
            model.save(path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_process_exit_during_save_preserves_the_existing_file(write_file):
    program = "import os, sys, nbgui; os.fsync = lambda _: os._exit(9); nbgui.load(sys.argv[1]).save(sys.argv[2])"
    path = write_file("old")
    assert (
        subprocess.run(
            [sys.executable, "-c", program, LEGACY_DIRECTORY / "table-1.nbgui", path], check=False
        ).returncode
        == 9
    )
    assert path.read_text() == "old"


def train_model(kind, name):
    """Return a trained model and five examples."""
    if kind == "digits":
        examples, labels = load_mnist(60)
    elif kind == "text":
        examples, labels = generate_inflected_texts(90)
    else:
        examples, labels = [["abc"[row % 3], row % 7 + row % 3 / 4] for row in range(90)], [0, 1, 1] * 30
    return nbgui.train(kind, examples, labels, model=name, folds=2), examples[:5]


MODEL_CASES = [(kind, name) for kind, models in MODELS_BY_KIND.items() for name in models]


@pytest.mark.parametrize(("kind", "name"), MODEL_CASES)
def test_model_can_be_pickled_and_copied_after_predicting(kind, name):
    model, examples = train_model(kind, name)
    probabilities, explanation = model.predict_proba(examples), model.explain(examples[0])
    for duplicate in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert (duplicate.predict_proba(examples) == probabilities).all()
        assert duplicate.explain(examples[0]).contributions == explanation.contributions


@pytest.mark.parametrize(("kind", "name"), MODEL_CASES)
def test_model_with_a_truncated_array_is_refused(write_file, tmp_path, kind, name):
    train_model(kind, name)[0].save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as archive:
        files = {member: archive.read(member) for member in archive.namelist()}
    nbgui.load(write_file(make_zip_bytes(files)))  # Repacking alone must not cause a refusal.
    loaded = []
    for member in sorted(files.keys() - {HEADER}):
        array = np.load(io.BytesIO(files[member]))
        for axis in np.flatnonzero(array.shape):
            with contextlib.suppress(InputError):
                nbgui.load(write_file(make_zip_bytes(files | {member: make_npy_bytes(np.delete(array, -1, axis))})))
                loaded.append((member, array.shape, axis))
    assert len(files) > 2
    assert loaded == []
