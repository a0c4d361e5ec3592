"""Word meanings from the default embedding model. Tests that need it are skipped if it cannot be downloaded."""

import shutil
import subprocess
import sys

import huggingface_hub
import numpy as np
import pytest
from safetensors.numpy import load_file
from samples import POSTS_PATH
from tokenizers import Tokenizer

import nbgui
from nbgui.errors import InputError
from nbgui.io.sheet import to_string_array
from nbgui.kinds.text.embedding_files import download_model, fetch_download_size, is_model_available
from nbgui.kinds.text.texts import Texts
from nbgui.pipeline.options import DEFAULT_EMBEDDING_MODEL
from nbgui.progress import CancelledError, ignore_progress


@pytest.fixture(scope="module")
def model_directory():
    try:
        return download_model(DEFAULT_EMBEDDING_MODEL, ignore_progress)
    except InputError as error:
        pytest.skip(f"needs the network to download the embedding model: {error}")


@pytest.fixture(scope="module")
def posts_model(model_directory):
    return nbgui.train("text", POSTS_PATH, embeddings=DEFAULT_EMBEDDING_MODEL)


@pytest.fixture
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))


def test_six_posts_classify_words_that_they_lack(posts_model):
    assert posts_model.predict(["you are an idiot", "pathetic loser", "adorable kitten"]) == ["abusive"] * 2 + [
        "normal"
    ]


def test_one_text_for_each_class_gives_moderate_confidence(model_directory):
    explanation = nbgui.train("text", ["good", "bad"], ["x", "y"], embeddings=model_directory).explain("awful")
    assert explanation.prediction == "y"
    assert explanation.confidence < 0.9


def test_highlights_and_model_terms_sum_to_the_log_odds(posts_model):
    text = "stupid idiot, idiot kitten"
    explanation = posts_model.explain(text)
    total = sum(token.contribution for token in posts_model.classifier.compute_highlights(text, explanation))
    expected = np.log(explanation.confidence / (1 - explanation.confidence))
    assert total + explanation.prior + sum(explanation.model_terms.values()) == pytest.approx(expected)


def test_text_embedding_is_the_normalized_sum_of_its_token_vectors(posts_model, model_directory):
    text, classifier = "an unbelievably fluffy kitten", posts_model.classifier
    tokenizer = Tokenizer.from_file(str(model_directory / "tokenizer.json")).compile()
    token_ids = tokenizer.encode(text, add_special_tokens=False).ids
    expected = load_file(model_directory / "model.safetensors")["embeddings"][token_ids].sum(axis=0)
    features = classifier.encode(Texts(to_string_array([text]))).subwords[-1]
    (actual,) = features.values @ features.word_tokens @ classifier.embedding_block.embeddings.vectors
    assert actual == pytest.approx(expected / np.linalg.norm(expected), abs=0.005)


def test_saved_model_predicts_without_the_embedding_files(model_directory, tmp_path):
    directory = shutil.copytree(model_directory, tmp_path / "embeddings")
    model = nbgui.train("text", ["cat", "car"] * 60, ["pets", "cars"] * 3 + [None] * 114, embeddings=directory)
    model.save(tmp_path / "model")
    shutil.rmtree(directory)
    loaded, queries = nbgui.load(tmp_path / "model"), ["kitten", "vehicle"]
    assert loaded.predict(queries) == ["pets", "cars"]
    assert loaded.predict_proba(queries) == pytest.approx(model.predict_proba(queries))


def test_cancelled_download_leaves_the_model_unavailable(model_directory, empty_cache):
    try:
        size = fetch_download_size(DEFAULT_EMBEDDING_MODEL)
    except InputError as error:
        pytest.skip(f"needs the network: {error}")
    assert size == sum((model_directory / name).stat().st_size for name in ("tokenizer.json", "model.safetensors"))

    def cancel_midway(stage, fraction):
        if 0 < fraction < 1:
            raise CancelledError

    with pytest.raises(CancelledError):
        download_model(DEFAULT_EMBEDDING_MODEL, cancel_midway)
    assert not is_model_available(DEFAULT_EMBEDDING_MODEL)


def test_offline_download_error_suggests_a_directory(empty_cache, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match=r"could not be downloaded .* give a directory"):
        nbgui.train("text", POSTS_PATH, embeddings=DEFAULT_EMBEDDING_MODEL)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ([], "neither a directory"),
        (["tokenizer.json"], "no model"),
        (["tokenizer.json", "model.safetensors"], "damaged"),
    ],
)
def test_invalid_directory_is_refused(write_file, tmp_path, files, message):
    for name in files:
        write_file("{}", f"embeddings/{name}")
    with pytest.raises(InputError, match=message):
        nbgui.train("text", POSTS_PATH, embeddings=tmp_path / "embeddings")


def test_libraries_are_not_imported_without_the_option():
    code = f"import sys, nbgui; nbgui.train('text', {str(POSTS_PATH)!r}, model='auto'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"huggingface_hub", "tokenizers", "safetensors"} & set(modules)
