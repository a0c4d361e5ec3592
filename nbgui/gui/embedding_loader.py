"""Turning word embeddings on and off. A model is downloaded only after the user has seen its size and agreed."""

from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from nbgui.errors import InputError
from nbgui.gui.common.widgets import dialogs
from nbgui.gui.common.widgets.banner import ErrorReport
from nbgui.gui.controller import Controller
from nbgui.gui.jobs import JobKey
from nbgui.pipeline.options import DEFAULT_EMBEDDING_MODEL
lazy from nbgui.kinds.text import embedding_files

CHECKBOX_TITLE = "Word meanings"
CHECKBOX_TOOLTIP = (
    "Also judge a word by its similarity to the words of the training rows, from static embeddings. "
    "The first use asks before it downloads them."
)


class EmbeddingLoader(QObject):
    message_issued = Signal(str, object, bool)  # the arguments of `Banner.show_message`

    def __init__(self, parent: QWidget, controller: Controller) -> None:
        super().__init__(parent)
        self.parent_widget, self.controller, self.jobs = parent, controller, controller.jobs
        controller.embeddings_missing.connect(self._offer_download)

    def set_enabled(self, is_enabled: bool) -> None:
        if not is_enabled:
            self.controller.update_training_options({"embeddings": None})
            return
        name = DEFAULT_EMBEDDING_MODEL
        self.jobs.start_job(
            JobKey.LOAD_EMBEDDINGS,
            lambda _: embedding_files.is_model_available(name),
            lambda is_available: self._select_model(name) if is_available else self._offer_download(name),
        )

    def _select_model(self, name: str) -> None:
        changes: dict[str, object] = {"embeddings": name}
        if not self.controller.kind.models.is_default(self.controller.session.options.model):
            changes |= {"model": None, "smoothing": None}  # Only the default model uses embeddings.
        self.controller.update_training_options(changes)

    def _offer_download(self, name: str, size: int | None = None) -> None:
        """Show the choices for the missing model `name`. The size of any but the default one is fetched on request."""
        size = embedding_files.DEFAULT_MODEL_SIZE if name == DEFAULT_EMBEDDING_MODEL else size
        if size is None:
            message = f"Word meanings need {name}, which is not on this computer."
            actions = {"Look it up on Hugging Face": partial(self._fetch_size, name)}
        else:
            message = f"Word meanings need {name} from Hugging Face, once. None of your data is sent."
            actions = {f"Download {size / 1e6:,.0f} MB": partial(self._load_model, name)}
        self._show_choices(message, actions, is_warning=False)

    def _show_choices(self, message: str, actions: dict[str, partial[None]], is_warning: bool) -> None:
        actions = {**actions, "Use a folder…": partial(self._choose_directory)}
        if self.controller.session.options.embeddings:
            actions["Train without them"] = partial(self.set_enabled, False)
        self.message_issued.emit(message, actions, is_warning)

    def _on_failed(self, retry: partial[None], error: InputError) -> None:
        self._show_choices(ErrorReport(error).message, {"Try again": retry}, is_warning=True)

    def _fetch_size(self, name: str) -> None:
        self.jobs.start_job(
            JobKey.LOAD_EMBEDDINGS,
            lambda _: embedding_files.fetch_download_size(name),
            partial(self._offer_download, name),
            partial(self._on_failed, partial(self._fetch_size, name)),
        )

    def _load_model(self, name: str) -> None:
        self.jobs.start_job(
            JobKey.LOAD_EMBEDDINGS,
            partial(embedding_files.download_model, name),
            lambda _: self._select_model(name),
            partial(self._on_failed, partial(self._load_model, name)),
        )

    def _choose_directory(self) -> None:
        if path := dialogs.choose_input_path(self.parent_widget, "The embedding model's folder", True):
            self._load_model(str(path))
