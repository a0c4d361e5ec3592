"""A naive Bayes workbench in which every prediction shows its calculation."""

# Lazily, so that `nbgui --help` need not wait for numpy.
lazy from nbgui.api import Evaluation, Explanation, Model, load, train

__all__ = ["Evaluation", "Explanation", "Model", "load", "train"]
__version__ = "0.3.0"
