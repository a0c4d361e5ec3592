"""The posterior density of one estimated probability."""

import numpy as np
from PySide6.QtCore import QRectF

from nbgui.bayes.beta import compute_beta_marginal
from nbgui.gui.common.plots.charts import Curve, CurveChartData
from nbgui.pipeline.factors import CountEstimate

DENSITY_TOOLTIP = (
    "The posterior density of a probability, with its unsmoothed (maximum-likelihood) and smoothed estimates."
)


def build_density_chart(estimate: CountEstimate) -> CurveChartData:
    smoothed = float(estimate.probability)
    unsmoothed = estimate.count / estimate.total if estimate.total else smoothed
    curves = []
    peak, x_min, x_max = 1.0, 0.0, 1.0
    marginal = compute_beta_marginal(estimate.count, estimate.total, estimate.category_count, float(estimate.smoothing))
    if marginal:
        points, density, (low, high) = marginal
        width, in_interval = high - low, (points >= low - 1e-9) & (points <= high + 1e-9)
        # The density can diverge at 0 or 1, so the y range comes from the interior of the credible interval.
        peak = density[np.abs(points - (low + high) / 2) <= 0.48 * width].max(initial=0) or 1
        if 1e-6 < width < 0.1:
            x_min = max(min(low, unsmoothed, smoothed) - width, 0)
            x_max = min(max(high, unsmoothed, smoothed) + 2 * width, 1)
        density = np.minimum(density, 1.05 * peak)
        curves = [Curve(points, density, "muted")]
        precision = 2 if width > high / 10 else 4
        interval_label = f"95 %: {low:.{precision}g}–{high:.{precision}g}"
        curves.append(Curve(points[in_interval], density[in_interval], "accent", interval_label, "area"))
    curves.append(Curve([smoothed] * 2, [0, peak], "accent", f"smoothed {smoothed:.3g}"))
    if estimate.total:
        curves.append(Curve([unsmoothed] * 2, [0, peak], "rival", f"unsmoothed {unsmoothed:.3g}", "dashed"))
    return CurveChartData(curves, "probability", "density", QRectF(x_min, 0, x_max - x_min, 1.1 * peak))
