"""The Review mode: the rows to label, the labels to check, and the predictions for the whole sheet."""

from collections.abc import Callable
from enum import Enum
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QUndoStack
from PySide6.QtWidgets import QMenu

from nbgui.gui.common.views.batch_prediction_view import BatchPredictionView
from nbgui.gui.common.views.class_form import ClassForm
from nbgui.gui.common.views.class_menu import populate_class_menu
from nbgui.gui.common.views.label_check_view import LabelCheckView
from nbgui.gui.common.views.labeling_view import LabelingView
from nbgui.gui.common.views.view import View, ViewContext
from nbgui.gui.common.widgets.factories import make_menu_button, make_vbox
from nbgui.gui.common.widgets.lazy_tabs import LazyTabWidget
from nbgui.pipeline.source import DataSource
from nbgui.session.state import Session


class ReviewPage(Enum):
    """The pages of the Review mode. The values are the titles."""

    LABELING = "To label"
    LABEL_CHECK = "To check"
    BATCH_PREDICTION = "Whole sheet"


SUBVIEW_FACTORIES: dict[ReviewPage, Callable[[ViewContext], View]] = {
    ReviewPage.LABELING: LabelingView,
    ReviewPage.LABEL_CHECK: LabelCheckView,
    ReviewPage.BATCH_PREDICTION: BatchPredictionView,
}


class ReviewView(View):
    def __init__(self, context: ViewContext) -> None:
        super().__init__(context)
        self.session: Session | None = None
        self._source: DataSource | None = None  # for which the initial page was last selected
        # On a page without a stack, Undo must not reach the hidden canvas or sheet editor.
        self._empty_undo_stack = context.undo_history.create_stack()
        self.subview_tabs = LazyTabWidget(
            "views",
            {key: partial(self._build_subview, factory) for key, factory in SUBVIEW_FACTORIES.items()},
            margin=11,
        )
        self.subview_tabs.page_shown.connect(self._on_page_shown)
        self.classes_button = make_menu_button("Classes", self._populate_class_menu, "Rename, merge or add classes.")
        self.classes_button.setProperty("role", "link")  # A framed button would be taller than the tabs.
        self.subview_tabs.setCornerWidget(self.classes_button)
        self.class_form = self._build_subview(ClassForm)
        self.setLayout(make_vbox(self.subview_tabs, self.class_form))
        self.class_form.hide()

    def get_undo_stack(self) -> QUndoStack:
        history = self.context.undo_history
        if history.is_at_labeling_edit:
            return history.row_stack
        return self.subview_tabs.current_page.undo_stack or self._empty_undo_stack

    def _populate_class_menu(self, menu: QMenu) -> None:
        if self.session:
            populate_class_menu(menu, self, self.session, self.labeling_edit_requested.emit)
            menu.aboutToHide.connect(self.subview_tabs.current_page.setFocus, Qt.ConnectionType.SingleShotConnection)

    def _build_subview(self, factory: Callable[[ViewContext], View]) -> View:
        subview = factory(self.context)
        subview.row_selected.connect(self.row_selected)
        subview.rows_relabeled.connect(self.rows_relabeled)
        subview.review_update_requested.connect(self.review_update_requested)
        subview.labeling_edit_requested.connect(self.labeling_edit_requested)
        subview.save_requested.connect(self.save_requested)
        subview.error_occurred.connect(self.error_occurred)
        return subview

    def show_session(self, session: Session) -> None:
        run, sheet = session.run, session.unlabeled_sheet
        if (source := sheet.source if sheet else run.inputs.source if run else None) is None:
            return
        self.run, self.session = run, session
        was_form_shown, is_form_shown = not self.class_form.isHidden(), session.needs_class_names
        self.class_form.setVisible(is_form_shown)
        self.subview_tabs.setHidden(is_form_shown)
        if is_form_shown:
            self.class_form.show_session(session)
            if not was_form_shown:
                self.class_form.setFocus()
            return
        has_sheet, dataset = source.sheet is not None, run and run.dataset
        previous_source, self._source = self._source, source
        if was_form_shown or run is None or previous_source is None or not previous_source.is_version_of(source):
            has_unlabeled_rows = sheet or (has_sheet and dataset and len(dataset.labeled_rows) < len(dataset))
            self.subview_tabs.select_page(ReviewPage.LABELING if has_unlabeled_rows else ReviewPage.BATCH_PREDICTION)
        for key, is_visible in (
            (ReviewPage.LABELING, has_sheet),
            (ReviewPage.LABEL_CHECK, dataset is not None),
            (ReviewPage.BATCH_PREDICTION, run is not None),
        ):
            self.subview_tabs.setTabVisible(self.subview_tabs.get_index(key), is_visible)
        self.classes_button.setVisible(has_sheet)
        self.subview_tabs.current_page.show_session(session)
        if was_form_shown:
            self.subview_tabs.current_page.setFocus()

    def invalidate_run(self) -> None:
        """Do nothing, since the tab invalidates each subview directly."""

    def _on_page_shown(self) -> None:
        if self.session and not self.session.needs_class_names:
            self.subview_tabs.current_page.show_session(self.session)
        if not self.subview_tabs.tabBar().hasFocus():
            self.subview_tabs.current_page.setFocus()

    def choose_file(self) -> None:
        if isinstance(subview := self.subview_tabs.select_page(ReviewPage.BATCH_PREDICTION), BatchPredictionView):
            subview.choose_file()
