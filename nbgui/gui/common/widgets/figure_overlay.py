"""An overlay that enlarges one figure to fill the window."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QFrame, QWidget

from nbgui.gui.common.widgets.factories import make_button, make_hbox, make_label, make_vbox, set_margins


class FigureOverlay(QFrame):
    """Reparents the figure, so that it stays interactive, and restores it to its layout on close."""

    def __init__(self, figure: QWidget) -> None:
        super().__init__(window := figure.window())
        for overlay in window.findChildren(FigureOverlay):
            if overlay is not self:
                overlay.close_overlay()
        self.setObjectName("card")
        self.content_widget, self.placeholder = figure, QWidget()
        # A figure inside a scroll area is moved together with the scroll area.
        while (parent := self.content_widget.parentWidget()) and not parent.layout():
            self.content_widget = parent
        self._replace_widget(self.content_widget, self.placeholder)
        close_button = make_button("Close (Esc)", self.close_overlay)
        close_button.setShortcut(Qt.Key.Key_Escape)
        header = make_hbox(make_label(figure.accessibleName(), "figure"), None, close_button)
        self.setLayout(set_margins(make_vbox(header, (self.content_widget, 1)), 18))
        window.installEventFilter(self)
        self.setGeometry(window.rect())
        self.show()

    @staticmethod
    def _replace_widget(old_widget: QWidget, new_widget: QWidget) -> None:
        if (parent := old_widget.parentWidget()) and (layout := parent.layout()):
            layout.replaceWidget(old_widget, new_widget)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.setGeometry(self.window().rect())
        return False

    def close_overlay(self) -> None:
        if self.isVisible():
            self._replace_widget(self.placeholder, self.content_widget)
            self.content_widget.show()
            self.hide()
            self.placeholder.deleteLater()
            self.deleteLater()
