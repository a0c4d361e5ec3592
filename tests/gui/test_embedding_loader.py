import json
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtWidgets import QPushButton
from safetensors.numpy import save_file

from nbgui.kinds.text import embedding_files
from nbgui.pipeline.options import DEFAULT_EMBEDDING_MODEL

VECTORS = {"[UNK]": (0, 0), "stupid": (1, 0.1), "worthless": (1, 0), "idiot": (1, 0), "love": (0, 1), "cute": (0.1, 1)}
TOKENIZER = """{"version": "1.0", "added_tokens": [], "pre_tokenizer": {"type": "Whitespace"},
"model": {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##",
"max_input_chars_per_word": 100, "vocab": %s}}"""


@pytest.fixture
def initial_kind():
    return "text"


@pytest.fixture
def model_directory(tmp_path):
    (directory := tmp_path / "vectors").mkdir()
    token_ids = {word: index for index, word in enumerate(VECTORS)}
    (directory / "tokenizer.json").write_text(TOKENIZER % json.dumps(token_ids))
    save_file({"embeddings": np.array(list(VECTORS.values()), np.float32)}, directory / "model.safetensors")
    return directory


@pytest.fixture(autouse=True)
def hub(monkeypatch, model_directory):
    """Replace the hub by one with an empty cache. `on_download` runs during each download."""
    hub = SimpleNamespace(downloaded_files=[], on_download=lambda progress_bar: None)

    def download_file(name, file, tqdm_class):
        hub.on_download(tqdm_class(total=100))
        hub.downloaded_files.append(file)
        return str(model_directory / file)

    def load_from_cache(name, file):
        return str(model_directory / file) if file in hub.downloaded_files else None

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download_file)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", load_from_cache)
    return hub


def click_checkbox(driver):
    driver.tab.sidebar.embeddings_checkbox.click()
    driver.wait_until()


def test_message_without_known_words_offers_a_download_of_stated_size(driver, hub):
    assert not driver.tab.panel.embeddings_checkbox.isVisible()
    assert driver.predict_message("idiot") == ""
    assert driver.tab.panel.embeddings_checkbox.isVisible()
    driver.tab.panel.embeddings_checkbox.click()
    driver.wait_until()
    assert (hub.downloaded_files, driver.tab.sidebar.embeddings_checkbox.isChecked()) == ([], False)
    driver.click_button("Download 31 MB")
    assert (driver.prediction_text, driver.tab.sidebar.embeddings_checkbox.isChecked()) == ("abusive", True)


def test_cached_model_is_used_without_a_prompt(driver, hub):
    hub.downloaded_files += embedding_files.MODEL_FILES
    click_checkbox(driver)
    assert (driver.banner_text, driver.run.classifier.options.embeddings) == ("", DEFAULT_EMBEDDING_MODEL)
    click_checkbox(driver)
    assert driver.run.classifier.options.embeddings is None


def test_failed_download_is_explained_and_a_directory_replaces_it(driver, hub, model_directory):
    def fail_download(_):
        raise OSError("the network is unreachable")

    hub.on_download = fail_download
    click_checkbox(driver)
    driver.click_button("Download 31 MB")
    assert "the network is unreachable" in driver.banner_text
    driver.click_button("Use a folder…", model_directory)
    assert driver.predict_message("idiot") == "abusive"


def test_cancelled_download_leaves_the_option_off(driver, hub):
    cancelled = threading.Event()

    def block_download(progress_bar):
        while not cancelled.wait(0.01):
            progress_bar.update(0 if progress_bar.n else 40)
        progress_bar.update(1)

    hub.on_download = block_download
    click_checkbox(driver)
    (button,) = (button for button in driver.tab.banner.findChildren(QPushButton) if "Download" in button.text())
    button.click()
    status_panel = driver.tab.sidebar.status_panel
    driver.wait_until(lambda: status_panel.progress_bar.value() == 40)
    status_panel.cancel_button.click()
    cancelled.set()
    driver.wait_until()
    assert (hub.downloaded_files, driver.tab.sidebar.embeddings_checkbox.isChecked()) == ([], False)


def test_restored_tab_asks_before_it_downloads(driver, hub, launch_window):
    click_checkbox(driver)
    driver.click_button("Download 31 MB")
    driver.close_window()
    hub.downloaded_files.clear()
    driver = launch_window()
    assert (hub.downloaded_files, driver.run) == ([], None)
    driver.click_button("Train without them")
    assert (hub.downloaded_files, driver.run.classifier.model_name) == ([], "set")
