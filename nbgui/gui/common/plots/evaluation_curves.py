"""ROC, precision–recall and reliability charts of a run and its reference run."""

import numpy as np
from PySide6.QtCore import QRectF

from nbgui.bayes.curves import ThresholdCurve
from nbgui.bayes.model import Array
from nbgui.formatting import elide_middle
from nbgui.gui.common.plots.charts import Curve, CurveChartData
from nbgui.pipeline.evaluation import Evaluation
from nbgui.pipeline.training import TrainingRun

ROC, PRECISION_RECALL, RELIABILITY = "ROC", "Precision–recall", "Reliability"
CURVE_TOOLTIPS = {
    ROC: "Higher recall of a class (up) comes with more false positives (right).",
    PRECISION_RECALL: "Higher recall of a class (right) comes with lower precision (down).",
    RELIABILITY: "Predictions grouped by confidence. On the diagonal, accuracy equals confidence.",
}
MAX_POINT_COUNT = 600
UNIT_SQUARE = QRectF(0, 0, 1, 1)


def choose_positive_class(evaluation: Evaluation) -> int:
    """Return the index of the minority class if there are two classes, otherwise of the class with the lowest F1."""
    class_count = evaluation.probabilities.shape[1]
    if class_count == 2:
        return int(evaluation.support[1] <= evaluation.support[0])
    return int(np.where(evaluation.support > 0, evaluation.f1, np.inf)[:class_count].argmin())


def compute_threshold_sweep(evaluation: Evaluation, class_index: int) -> ThresholdCurve:
    scores = evaluation.probabilities[:, class_index]
    return ThresholdCurve.from_scores(scores, evaluation.y_true == class_index, evaluation.row_weights)


def get_curve_coordinates(sweep: ThresholdCurve, curve_name: str) -> tuple[Array, Array]:
    return (sweep.false_positive_rate, sweep.recall) if curve_name == ROC else (sweep.recall, sweep.precision)


def build_operating_point(evaluation: Evaluation, class_index: int, curve_name: str) -> Curve:
    """Return a marker at the operating point of the classifier's decisions under its current costs."""
    recall = evaluation.recall[class_index]
    false_positives = np.delete(evaluation.weighted_confusion[:, class_index], class_index).sum()
    false_positive_rate = false_positives / (np.delete(evaluation.weighted_support, class_index).sum() or 1)
    precision = evaluation.precision[class_index] if recall or false_positives else 1
    x, y = (false_positive_rate, recall) if curve_name == ROC else (recall, precision)
    return Curve([x], [y], "text", "operating point", "dots", 12)


def build_evaluation_chart(run: TrainingRun, curve_name: str, class_index: int) -> CurveChartData:
    runs = ((run.reference_run, "rival"), (run, "accent"))
    series = [
        (compared_run.classifier.model_name, compared_run.evaluation, color)
        for compared_run, color in runs
        if compared_run and compared_run.evaluation
    ]
    diagonal = Curve([0, 1], [0, 1], "edge", style="dashed")
    if curve_name == RELIABILITY:
        curves = [_build_reliability_curve(*entry) for entry in series]
        return CurveChartData([diagonal, *curves], "confidence", "accuracy", UNIT_SQUARE)
    curves = [_build_threshold_curve(*entry, curve_name, class_index) for entry in series]
    curves.append(build_operating_point(series[-1][1], class_index, curve_name))
    class_name = elide_middle(run.classifier.classes[class_index], 24)
    recall_label = f"recall of {class_name}"
    if curve_name == ROC:
        x_label = f"false positive rate (others predicted as {class_name})"
        return CurveChartData([diagonal, *curves], x_label, recall_label, UNIT_SQUARE)
    return CurveChartData(curves, recall_label, "precision", UNIT_SQUARE)


def _build_reliability_curve(name: str, evaluation: Evaluation, color: str) -> Curve:
    confidence, accuracy, bin_sizes = evaluation.calibration_curve
    marker_sizes = 4 + 10 * (bin_sizes / bin_sizes.max(initial=1)) ** 0.3
    legend_label = f"{name}, error {evaluation.calibration_error:.3f}"
    return Curve(confidence, accuracy, color, legend_label, "dotted line", marker_sizes)


def _build_threshold_curve(name: str, evaluation: Evaluation, color: str, curve_name: str, class_index: int) -> Curve:
    x, y = get_curve_coordinates(compute_threshold_sweep(evaluation, class_index), curve_name)
    # Downsample uniformly by arc length, which preserves the corner of the curve.
    arc_length = np.cumsum(np.hypot(np.diff(x, prepend=x[0]), np.diff(y, prepend=y[0])))
    indices = np.unique(np.append(np.unique(arc_length * MAX_POINT_COUNT // 2, return_index=True)[1], len(x) - 1))
    is_positive = evaluation.y_true == class_index
    if curve_name == ROC and 0 < is_positive.sum() < len(is_positive):
        name += f", AUC {evaluation.compute_class_auc(class_index):.3f}"
    return Curve(x[indices], y[indices], color, name)
