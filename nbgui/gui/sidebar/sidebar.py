"""The sidebar: a data summary, the primary options, and collapsible sections for the prior and the settings."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QFrame, QMenu

from nbgui.assets import is_asset
from nbgui.formatting import elide_middle, format_count, format_list
from nbgui.gui.commands import TabCommands
from nbgui.gui.common.widgets.factories import (
    CollapsibleSection,
    VerticalScrollArea,
    escape_mnemonics,
    format_tooltip,
    make_checkbox,
    make_combo_box,
    make_container,
    make_heading,
    make_label,
    make_menu_button,
    make_vbox,
    set_combo_items,
    set_margins,
)
from nbgui.gui.common.widgets.grid import DataGrid, GridData
from nbgui.gui.controller import Controller
from nbgui.gui.embedding_loader import CHECKBOX_TITLE, CHECKBOX_TOOLTIP
from nbgui.gui.jobs import JobKey
from nbgui.gui.sidebar.cost_matrix import CostMatrixEditor
from nbgui.gui.sidebar.prior_editor import PRIOR_TOOLTIP, PriorEditor
from nbgui.gui.sidebar.read_options import ReadOptionsForm
from nbgui.gui.sidebar.status_panel import StatusPanel
from nbgui.gui.sidebar.training_options import TrainingOptionControls
from nbgui.gui.tab_spec import TabSpec
from nbgui.io.column_role import ColumnRole
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.options import OPTION_SPECS
from nbgui.pipeline.source import DataSource
from nbgui.pipeline.training import TrainingRun

MAX_LISTED_CLASS_COUNT = 4
MIN_WIDTH_IN_LINE_HEIGHTS = 13
COSTS_TOOLTIP = "The decision is the class whose expected cost, or loss, is least."


def _describe_unused_columns(dataset: Dataset) -> list[str]:
    """Name the columns without a role. The table reader gives every column one, and notes its own reasons."""
    used_names = {*dataset.column_roles, dataset.group_name, dataset.time_order_name}
    if not (names := [name for name in dataset.get_sheet().column_names if name not in used_names]):
        return []
    return [f"{format_list(names)} {'is' if len(names) == 1 else 'are'} ignored (neither the text nor the label)."]


class Sidebar(QFrame):
    def __init__(self, controller: Controller, commands: TabCommands, tab_spec: TabSpec) -> None:
        super().__init__()
        self.setObjectName("card")
        self.controller, self.commands, self.tab_spec = controller, commands, tab_spec
        self.title_label = make_label("Nothing yet", "strong", wrap=True)
        self.data_summary_label = make_label(role="muted", wrap=True)
        self.model_description_label = make_label(role="muted", wrap=True)
        self.option_scope_label = make_label("Smoothing is only for the textbook model.", "muted", wrap=True)
        self.details_label = make_label(role="muted", wrap=True)
        self.label_column_combo = make_combo_box(
            "Label", (), self._on_label_activated, "The column that holds each row's class."
        )
        self.worksheet_combo = make_combo_box(
            "Worksheet", (), self._on_worksheet_activated, "The worksheet that holds the data."
        )
        self.option_controls = TrainingOptionControls(self, controller.kind)
        self.option_controls.options_changed.connect(controller.update_training_options)
        self.read_options_form = ReadOptionsForm(controller.kind, bool(tab_spec.column_roles))
        self.read_options_form.read_options_changed.connect(commands.data_loader.set_read_options)
        self.cost_matrix_editor = CostMatrixEditor()
        self.cost_matrix_editor.costs_changed.connect(controller.set_costs)
        self.class_count_grid = DataGrid("Rows per class")
        self.class_count_grid.setFixedHeight(150)
        self.class_count_section = make_container(make_vbox(make_heading("Rows per class"), self.class_count_grid))
        self.prior_editor = PriorEditor(controller)
        self.prior_section = CollapsibleSection("Prior", self.prior_editor, PRIOR_TOOLTIP)
        self.test_button = make_menu_button(
            "Test", self._fill_test_menu, "Score on a file of other rows, in place of held-out ones."
        )
        self.status_panel = StatusPanel(controller, commands, tab_spec.object_name_prefix)
        self.embeddings_checkbox = make_checkbox(CHECKBOX_TITLE, False, self._on_embeddings_clicked, CHECKBOX_TOOLTIP)
        secondary_options = [name for name in self.option_controls.controls if name not in tab_spec.primary_options]
        settings_layout = make_vbox(
            self.model_description_label,
            self.embeddings_checkbox,
            self.option_controls.build_form(secondary_options),
            make_heading("Costs", COSTS_TOOLTIP),
            make_label("The row is the actual class, and the column the decision.", "muted", wrap=True),
            self.cost_matrix_editor,
            make_heading("Data", "Override what was detected in the file."),
            self.details_label,
            self.test_button,
            self.read_options_form,
            self.class_count_section,
            spacing=6,
        )
        self.settings_section = CollapsibleSection(
            "Settings", make_container(settings_layout), "The books' conventions, costs, test data and how to read."
        )
        self.primary_form = self.option_controls.build_form(tab_spec.primary_options, self.label_column_combo)
        content_layout = make_vbox(
            self.title_label,
            self.worksheet_combo,
            self.data_summary_label,
            make_menu_button("Open", self._fill_open_menu, "Your own data, or a sample."),
            self.primary_form,
            self.option_scope_label,
            make_vbox(self.prior_section, self.settings_section, spacing=0),
            None,
        )
        scroll_area = VerticalScrollArea(make_container(set_margins(content_layout, 11)))
        self.setLayout(make_vbox((scroll_area, 1), set_margins(make_vbox(self.status_panel), 11), spacing=0))
        self.embeddings_checkbox.setVisible(controller.kind.name in OPTION_SPECS["embeddings"].kinds)
        self._displayed_run: TrainingRun | None = None
        controller.session_changed.connect(self.refresh)
        controller.jobs.active_jobs_changed.connect(self._update_option_controls)
        self.refresh()

    def minimumSizeHint(self) -> QSize:
        return super().minimumSizeHint().expandedTo(QSize(MIN_WIDTH_IN_LINE_HEIGHTS * self.fontMetrics().height(), 0))

    def _fill_open_menu(self, menu: QMenu) -> None:
        menu.addAction("File…", self.commands.choose_training_data)
        menu.addAction("Folder…", partial(self.commands.choose_training_data, True))
        menu.addAction("Add a file to this data…", self.commands.choose_additional_data)
        if self.tab_spec.create_empty_inputs:
            menu.addAction(self.tab_spec.new_action_title, self.commands.create_dataset)
        menu.addSeparator()
        for title in self.tab_spec.samples:
            menu.addAction(escape_mnemonics(title), partial(self.commands.open_sample, title))

    def _fill_test_menu(self, menu: QMenu) -> None:
        inputs = self.controller.session.inputs
        menu.addAction("On a file…", self.commands.choose_test_data)
        menu.addAction("On a folder…", partial(self.commands.choose_test_data, True))
        menu.addAction("On held-out rows", self.controller.remove_test_data).setEnabled(
            bool(inputs and inputs.test_source)
        )

    def _on_label_activated(self) -> None:
        if (source := self.controller.session.source) and source.sheet is not None:
            name = source.sheet.column_names[self.label_column_combo.currentIndex()]
            self.commands.data_loader.set_read_options(source.read_options.with_role(name, ColumnRole.LABEL))

    def _on_worksheet_activated(self) -> None:
        if (source := self.controller.session.source) and (sheet := source.sheet) is not None:
            name = sheet.worksheet_names[self.worksheet_combo.currentIndex()]
            if name != sheet.worksheet_name:
                self.commands.data_loader.set_read_options(replace(source.read_options, sheet=name))

    def _update_worksheet_combo(self, source: DataSource | None) -> None:
        sheet = source.sheet if source else None
        names, current_name = ((), "") if sheet is None else (sheet.worksheet_names, sheet.worksheet_name)
        set_combo_items(self.worksheet_combo, names, names.index(current_name) if current_name in names else -1)
        self.worksheet_combo.setVisible(len(names) > 1)

    def _on_embeddings_clicked(self) -> None:
        self.commands.embedding_loader.set_enabled(self.embeddings_checkbox.isChecked())

    def _update_option_controls(self) -> None:
        session, is_loading = self.controller.session, self.controller.jobs.is_running(JobKey.LOAD_EMBEDDINGS)
        self.embeddings_checkbox.setChecked(bool(session.options.embeddings) or is_loading)
        self.embeddings_checkbox.setEnabled(bool(session.source and session.source.rows is not None) and not is_loading)
        self.option_controls.show_session(self.controller.session, self.controller.jobs.is_running(JobKey.TRAIN))

    def refresh(self) -> None:
        session = self.controller.session
        run, source = session.run, session.source
        self.title_label.setText(elide_middle(source.name, 32) if source else "Nothing yet")
        summary, details = self._describe_data(run) if run and session.is_run_on_current_source else ([], [])
        self.data_summary_label.setText(" ".join(summary))
        self.details_label.setText(" ".join(details))
        self.title_label.setToolTip(format_tooltip(self.details_label.text()))
        self.model_description_label.setText(run.classifier.description.replace(" = ", "\u00a0=\u00a0") if run else "")
        kind = self.controller.kind
        is_smoothing_unused = "smoothing" in set(self.tab_spec.primary_options) & set(
            kind.list_reference_only_options()
        )
        self.option_scope_label.setVisible(
            is_smoothing_unused and run is not None and kind.models.is_default(run.classifier.model_name)
        )
        self.prior_editor.setEnabled(session.is_run_on_current_source)
        self.test_button.setEnabled(session.is_run_on_current_source)
        self.cost_matrix_editor.setEnabled(session.is_run_on_current_source)
        self.read_options_form.setEnabled(bool(source and source.rows is not None))
        if source:
            self.read_options_form.show_read_options(source.read_options)
        column_names = source.sheet.column_names if source and source.sheet is not None else ()
        label_name = (source and source.read_options.label) or (
            session.dataset.label_name if session.dataset is not None else ""
        )
        set_combo_items(
            self.label_column_combo, column_names, column_names.index(label_name) if label_name in column_names else -1
        )
        is_user_data = source is not None and not any(map(is_asset, source.paths))  # A sample's label is known.
        has_label_choice = bool(self.tab_spec.column_roles and column_names and is_user_data)
        self.primary_form.setRowVisible(self.label_column_combo, has_label_choice)
        self._update_worksheet_combo(source)
        self._update_option_controls()
        self.status_panel.refresh()
        labels = run.dataset.require_labels() if run and run.dataset is not None else None
        self.class_count_section.setVisible(labels is not None and len(labels.classes) > MAX_LISTED_CLASS_COUNT)
        if run and run is not self._displayed_run:
            if run.classifier.priors and not (self._displayed_run and self._displayed_run.classifier.priors):
                self.prior_section.set_expanded(True)
            self._displayed_run = run
            self.prior_editor.refresh()
            self.cost_matrix_editor.show_costs(run.classifier)
            if labels:
                columns = labels.classes, labels.class_sizes
                self.class_count_grid.set_data(
                    GridData(("class", "rows"), len(labels.classes), lambda row, column: str(columns[column][row]))
                )

    def _describe_data(self, run: TrainingRun) -> tuple[list[str], list[str]]:
        """Return the sentences that are always shown, and those that the first screen moves under Settings."""
        dataset, class_count = run.dataset, len(run.classifier.classes)
        if dataset is None:
            summary, details = [f"A saved model of {format_count(class_count, 'class')}."], []
        else:
            summary = [f"{format_count(len(dataset), 'row')}, {format_count(class_count, 'class')}."]
            summary = [dataset.summary] if class_count <= MAX_LISTED_CLASS_COUNT else summary
            details = list(dataset.read_notes)
            details += (
                _describe_unused_columns(dataset) if self.tab_spec.column_roles else [f"Label: {dataset.label_name}."]
            )
        if run.validation and not run.validation.plan.is_held_out:
            name = run.inputs.test_source.name if run.inputs.test_source else "the file's own test set"
            test_notes = *run.validation.plan.dataset.read_notes, *run.validation.evaluation.notes
            details += [f"Tested on {elide_middle(name, 32)}.", *test_notes]
        samples = list(self.tab_spec.samples.values())
        details += [sample.attribution for sample in samples if (sample.path,) == run.inputs.source.paths]
        is_default_sample = run.inputs.input_paths == tuple(filter(None, (samples[0].path, samples[0].test_path)))
        return (summary, details) if is_default_sample else (summary + details, [])
