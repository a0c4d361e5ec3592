"""The query panel of the Digits tab: a canvas, and both models' predictions for its drawing."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QMimeData, Qt, QTimer
from PySide6.QtGui import QAction, QImage, QResizeEvent, QShortcut, QUndoStack
from PySide6.QtWidgets import QApplication, QFrame, QMenu

from nbgui.bayes.metrics import Label
from nbgui.formatting import elide_middle, format_count
from nbgui.gui.common.panel import QueryPanel
from nbgui.gui.common.views.view import ViewContext
from nbgui.gui.common.widgets import dialogs
from nbgui.gui.common.widgets.banner import show_status_message
from nbgui.gui.common.widgets.dialogs import ProtectedPaths
from nbgui.gui.common.widgets.factories import (
    describe_widget,
    escape_mnemonics,
    get_local_paths,
    make_button,
    make_card,
    make_hbox,
    make_menu_button,
    make_vbox,
    set_object_name,
)
from nbgui.gui.digits.canvas import PLACEHOLDER_TEXT, DrawingCanvas
from nbgui.gui.digits.prediction_card import PredictionCard
from nbgui.gui.jobs import Callback, JobKey
from nbgui.gui.undo import record_edit
from nbgui.kinds.digits.classifier import SegmentedImages
from nbgui.kinds.digits.drawing_set import DrawingSet, is_editable
from nbgui.kinds.digits.images import DigitImages
from nbgui.pipeline.page_table import PageTable
from nbgui.pipeline.queries import Drawing, Query, UserExample
from nbgui.pipeline.source import RowData
from nbgui.session.query_result import QueryResult
from nbgui.session.state import Session
lazy from nbgui.gui.digits.page_editor import PageEditor
lazy from nbgui.gui.digits.picture_loading import load_picture

PREPROCESS_TOOLTIP = "Scale, centre and thicken the drawing as MNIST's digits were. Turn it off to see the effect."
MAX_CANVAS_WIDTH_FRACTION = 0.27
COLLECTION_PLACEHOLDER = "Draw a symbol,\nthen press its key"


class DigitsPanel(QueryPanel):
    has_live_view_updates = False
    undo_stack: QUndoStack

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context)
        self.session = Session(context.kind)
        self.image_files_in_use = ProtectedPaths(self)
        self.undo_stack = self._canvas_undo_stack = context.undo_history.create_stack()
        self.page_editor: PageEditor | None = None  # built for the first page
        self._symbols: DigitImages | None = None
        self._symbol_index = 0
        self.prediction_card = PredictionCard(context.kind)
        self.prediction_card.model_selected.connect(lambda name: self.options_changed.emit({"model": name}))
        self.prediction_panel = self.prediction_card.prediction_panel
        self.prediction_panel.probability_bars.class_selected.connect(self.rival_selected)
        self._drawing_card = self._build_drawing_card()
        self._result_layout = make_vbox((self.prediction_card, 1))
        self._card_layout = make_hbox(self._drawing_card, (self._result_layout, 5))
        self.setLayout(self._card_layout)

    def _build_drawing_card(self) -> QFrame:
        self.canvas = DrawingCanvas(self.undo_stack)
        # A zero timeout coalesces the mouse moves that arrive during one prediction into a single query.
        self._query_timer = QTimer(self, singleShot=True, interval=0)
        self._query_timer.timeout.connect(self._submit_query)
        self.canvas.drawing_changed.connect(self._query_timer.start)
        self.canvas.drawing_finished.connect(self._finish_editing)
        self.canvas.symbol_selected.connect(self._select_symbol)
        self.canvas.key_typed.connect(self._on_key_typed)
        for key in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):  # A Mac's delete key sends Backspace.
            QShortcut(key, self.canvas, self.canvas.clear)
        clear_button = make_button("Clear", self.canvas.clear, "Clear the canvas (Delete).")
        set_object_name(clear_button, "digitClear")
        self.random_button = make_button("Random", self._select_random_image, "Predict a random test image.")
        self.teach_button = make_menu_button(
            "Teach", self._populate_teach_menu, "Give the styles model this drawing and its label as a user example."
        )
        tool_menu = QMenu(self, toolTipsVisible=True)
        tool_menu.addAction("Undo the last stroke", self.undo_stack.undo)
        self.eraser_action = QAction("Eraser", self, checkable=True, toolTip="The right mouse button erases too.")
        self.eraser_action.toggled.connect(self.canvas.set_erasing)
        self.preprocess_action = QAction(
            "Prepare as MNIST", self, checkable=True, checked=True, toolTip=PREPROCESS_TOOLTIP
        )
        self.preprocess_action.triggered.connect(self._finish_editing)
        tool_menu.addActions([self.eraser_action, self.preprocess_action])
        tool_button = describe_widget(
            make_button("⋯", role="icon"), "Drawing tools", "Undo, erase or prepare the drawing."
        )
        tool_button.setMenu(tool_menu)
        button_layout = make_hbox(
            (clear_button, 1), (self.random_button, 1), (self.teach_button, 1), tool_button, spacing=4
        )
        return make_card((make_hbox(self.canvas), 1), button_layout)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Limit the canvas, which is as wide as it is high, to a fraction of the panel's width."""
        self.canvas.setMaximumHeight(max(int(MAX_CANVAS_WIDTH_FRACTION * self.width()), self.canvas.minimumHeight()))

    def _select_random_image(self) -> None:
        if (run := self.session.run) and run.validation:
            plan = run.validation.plan
            self.row_selected.emit(plan.dataset, int(np.random.default_rng().choice(plan.scored_rows)))

    @property
    def drawing(self) -> Drawing:
        if self.page_editor and self.is_expanded:
            return self.page_editor.drawing
        return replace(self.canvas.drawing, is_preprocessed=self.preprocess_action.isChecked())

    def _submit_query(self) -> None:
        self._query_timer.stop()
        self.query_edited.emit(self.drawing)

    def _finish_editing(self) -> None:
        if self.drawing.is_blank:
            self.eraser_action.setChecked(False)
        self._submit_query()
        self.editing_finished.emit()

    def _select_symbol(self, index: int) -> None:
        self.symbol_selected.emit(index)
        self.editing_finished.emit()

    def show_session(self, session: Session) -> None:
        previous_source, self.session = self.session.source, session
        source = session.source
        is_newly_opened = source is not None and source is not previous_source and source.original_content is None
        if is_newly_opened and self._has_drawing_set:
            QTimer.singleShot(0, self, self._reset_canvas)
        self.canvas.placeholder_text = COLLECTION_PLACEHOLDER if self._has_drawing_set else PLACEHOLDER_TEXT
        self.canvas.update()
        self.random_button.setEnabled(bool(session.run and session.run.validation))
        self.prediction_card.show_session(session)
        if session.run is None:
            self.show_query_result(None)
        self._update_page_editor(session)

    def _reset_canvas(self) -> None:
        self.canvas.clear()
        self.canvas.setFocus()

    @property
    def _has_drawing_set(self) -> bool:
        """Whether the source is a drawing set, to which teaching appends a row instead of a user example."""
        return self.session.source is not None and self.session.source.sheet is not None

    def show_query(self, query: Query | None) -> None:
        if self.is_expanded:  # The page editor's selected symbol overrides a restored `query`.
            self._submit_query()
            return
        drawing = query if isinstance(query, Drawing) else Drawing()
        self.canvas.set_drawing(drawing)
        self.preprocess_action.setChecked(drawing.is_preprocessed)

    def show_query_result(self, result: QueryResult | None) -> None:
        full_result = result and (result.sequence_result or result)
        features = full_result.features if full_result else None
        self._symbols = features.get_symbol_images(0) if isinstance(features, SegmentedImages) else None
        sequence = []
        if self._symbols and result and result.sequence_result:
            sequence = [symbol for symbol in self._symbols.handwriting if symbol]
        self._symbol_index = result.symbol_index if result and sequence else 0
        transcription = features.transcriptions.get(0) if isinstance(features, SegmentedImages) else None
        unread_ink = transcription.pages[0].unread_ink if transcription else ()
        self.canvas.show_symbol_boxes(sequence, self._symbol_index, unread_ink)
        image = (self._symbols or DigitImages.from_drawings(self.drawing)).pixels[self._symbol_index]
        self.prediction_card.show_query_result(result, image, self._get_hint(result))

    def _get_hint(self, result: QueryResult | None) -> str:
        if result and self.is_expanded and self.drawing.is_blank:
            return "Select a number to see its evidence."
        if result:
            return "Draw to see each contribution." if self.drawing.is_blank else ""
        if self._has_drawing_set:
            return "A prediction needs drawings of two symbols."
        return "The prediction appears when the model is trained."

    # Images.

    def load_image(self, image: Path | QImage) -> None:
        jobs = self.context.jobs

        def show_picture(picture: Drawing | PageTable) -> None:
            self.image_files_in_use.paths = [
                *self.image_files_in_use.paths,
                *([image] if isinstance(image, Path) else []),
            ]
            if isinstance(picture, PageTable):
                self.confirm_discard(partial(self.page_table_edited.emit, picture))
                return
            if page_table := self.session.page_table:
                self.page_table_edited.emit(replace(page_table, is_shown=False))
            self.canvas.set_drawing(picture)
            self._finish_editing()

        def start_reading() -> None:
            classifier = self.session.run.classifier if self.session.run and not self._has_drawing_set else None
            jobs.start_job(JobKey.OPEN_IMAGE, lambda progress: load_picture(image, classifier, progress), show_picture)

        # `load_picture` needs the trained classifier. At launch, the `model_keys` jobs start after this call.
        model_keys = JobKey.OPEN_DATA, JobKey.RESTORE_TAB, JobKey.TRAIN
        QTimer.singleShot(0, self, lambda: jobs.call_after(start_reading, *model_keys))

    def paste(self) -> None:
        mime_data = QApplication.clipboard().mimeData() or QMimeData()
        if paths := get_local_paths(mime_data):
            self.open_requested.emit(paths[0])
        elif mime_data.hasImage():
            self.load_image(QApplication.clipboard().image())
        else:
            show_status_message(self, "The clipboard holds no picture. Copy a photo or scan of a digit first.")

    # Pages.

    def _build_page_editor(self) -> PageEditor:
        editor = PageEditor(self, self.context)
        editor.table_edited.connect(self.page_table_edited)
        editor.symbol_selected.connect(self._submit_query)
        editor.teaching_requested.connect(self._add_corrected_examples)
        editor.grid.picture_pasted.connect(self.paste)
        self._card_layout.insertWidget(0, editor.page_card, 3)
        self._result_layout.insertWidget(0, editor.values_card, 1)
        return editor

    def _update_page_editor(self, session: Session) -> None:
        """Show the session's page in place of the canvas and the views, or the reverse."""
        page_table, was_expanded = session.page_table, self.is_expanded
        if page_table and self.page_editor is None:
            self.page_editor = self._build_page_editor()
        if (editor := self.page_editor) is None:
            return
        self.is_expanded = bool(page_table and page_table.is_shown)
        self._drawing_card.setVisible(not self.is_expanded)
        editor.page_card.setVisible(self.is_expanded)
        editor.values_card.setVisible(self.is_expanded)
        self.undo_stack = editor.undo_stack if self.is_expanded else self._canvas_undo_stack
        editor.show_session(session)
        if self.is_expanded == was_expanded:
            return
        self.expansion_changed.emit()
        self.setFocusProxy(editor.grid if self.is_expanded else self.canvas)
        if self.is_expanded:
            editor.grid.setFocus()
        elif page_table:
            self.canvas.set_drawing(editor.drawing)
        self._finish_editing()

    def _add_corrected_examples(self, user_examples: list[UserExample]) -> None:
        self._set_user_examples((*self.session.user_examples, *user_examples))
        show_status_message(self, f"The styles model has learned {format_count(len(user_examples), 'correction')}.")

    def save_edits(self) -> None:
        if self.page_editor:
            self.page_editor.save_table()

    def confirm_discard(self, on_confirmed: Callback) -> None:
        if self.page_editor:
            self.page_editor.confirm_discard(on_confirmed)
        else:
            on_confirmed()

    # User examples and drawing sets.

    def _populate_teach_menu(self, menu: QMenu) -> None:
        run, source = self.session.run, self.session.source
        classes: Sequence[Label]
        if source and self._has_drawing_set:
            classes = sorted(set(DrawingSet.from_source(source).labels))
        elif run and run.classifier.model_name == "styles" and self.session.is_run_on_current_source:
            classes = run.classifier.classes
        else:
            menu.addAction("Teaching needs the styles model").setEnabled(False)
            return
        is_sequence = not self._has_drawing_set and self._symbols is not None and len(self._symbols) > 1
        subject = f"Symbol {self._symbol_index + 1}" if is_sequence else "This"
        for label in classes:
            article = "an" if str(label)[0] in "8AEIOUaeiou" else "a"
            menu.addAction(
                f"{subject} is {article} {escape_mnemonics(elide_middle(label, 40))}",
                partial(self.add_user_example, label, is_sequence),
            )
        menu.addAction(f"{subject} is a new class…", partial(self._prompt_for_label, is_sequence))
        if is_sequence:
            menu.addAction("All of this is one symbol…", partial(self._prompt_for_label, False))
        for action in menu.actions():
            action.setEnabled(not self.drawing.is_blank)
        if not self._has_drawing_set:
            menu.addSeparator()
            undo_action = menu.addAction("Undo the last user example", self.remove_last_user_example)
            undo_action.setEnabled(bool(self.session.user_examples))

    def _prompt_for_label(self, only_selected_symbol: bool) -> None:
        if name := dialogs.ask_text(self, "Teach", "The name of its class:", ""):
            self.add_user_example(name, only_selected_symbol)

    def add_user_example(self, class_label: Label, only_selected_symbol: bool = False) -> None:
        if self._has_drawing_set:
            self._append_drawing(str(class_label))
            return
        drawing = self.drawing
        if only_selected_symbol and self._symbols:
            drawing = self._symbols.get_drawing(self._symbol_index)
        self._set_user_examples((*self.session.user_examples, UserExample(drawing, class_label)))
        show_status_message(self, f"The styles model now reads this as {class_label}.")

    def remove_last_user_example(self) -> None:
        self._set_user_examples(self.session.user_examples[:-1])

    def _set_user_examples(self, user_examples: tuple[UserExample, ...]) -> None:
        emit = self.user_examples_edited.emit
        record_edit(self.undo_stack, partial(emit, self.session.user_examples), partial(emit, user_examples))
        emit(user_examples)

    def _on_key_typed(self, key: str) -> None:
        if is_editable(self.session.source) and not self.drawing.is_blank:
            self._append_drawing(key)

    def _append_drawing(self, label: str) -> None:
        """Append the drawing to the drawing set with `label`, and clear the canvas."""
        if (source := self.session.source) is None:
            return
        drawings = DrawingSet.from_source(source).with_image(DigitImages.from_drawings(self.drawing).pixels, label)
        old_rows, new_rows = source.rows, drawings.sheet

        def replace_rows(expected_rows: RowData | None, rows: RowData | None) -> None:
            if self.session.source and self.session.source.rows is expected_rows:  # Other views edit the rows too.
                self.rows_edited.emit(rows)

        self.rows_edited.emit(new_rows)
        self.undo_stack.beginMacro("Add a drawing")
        record_edit(
            self.undo_stack, partial(replace_rows, new_rows, old_rows), partial(replace_rows, old_rows, new_rows)
        )
        self.canvas.clear()
        self.undo_stack.endMacro()
        self.canvas.setFocus()
        count_text = format_count(drawings.labels.count(label), "drawing")
        show_status_message(self, f"The set now has {count_text} of {label}.")
