"""The menu that renames, merges and adds classes."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from nbgui.bayes.metrics import Label
from nbgui.formatting import elide_middle
from nbgui.gui.common.widgets import dialogs
from nbgui.gui.common.widgets.factories import escape_mnemonics, populate_on_show
from nbgui.session.labeling import list_classes, with_label_column, with_new_class, with_renamed_class
from nbgui.session.state import Session, SessionEdit

type EditCallback = Callable[[SessionEdit], object]


def format_menu_item(text: object) -> str:
    return escape_mnemonics(elide_middle(text, 40))


def populate_class_menu(menu: QMenu, parent: QWidget, session: Session, apply_edit: EditCallback) -> None:
    """Add the actions on the classes of `session`. `parent` owns the dialogs."""
    if session.source is None or session.source.sheet is None:
        menu.addAction("Only a sheet's classes can be edited").setEnabled(False)
        return
    classes = list_classes(session) if session.dataset is not None and session.dataset.label_name else []

    def rename_class(old: Label, new_name: str) -> None:
        apply_edit(partial(with_renamed_class, old=old, new_name=new_name))

    def prompt_for_name(old: Label) -> None:
        if (name := dialogs.ask_text(parent, "Rename the class", "Its name:", str(old))) and name != str(old):
            rename_class(old, name)

    def prompt_for_class() -> None:
        if name := dialogs.ask_text(parent, "Another class", "Its name:", ""):
            apply_edit(partial(with_new_class, name=name))

    def populate_submenu(old: Label, submenu: QMenu) -> None:
        submenu.addAction("Rename…", partial(prompt_for_name, old))
        for target in (name for name in classes if name != old and len(classes) > 2):
            submenu.addAction(f"Merge into {format_menu_item(target)}", partial(rename_class, old, str(target)))

    for name in classes:
        populate_on_show(menu.addMenu(format_menu_item(name)), partial(populate_submenu, name))
    menu.addSeparator()
    menu.addAction("Add a class…", prompt_for_class).setEnabled(bool(classes))
    menu.addAction("Start a new label column", partial(apply_edit, with_label_column))
