"""The uncertainty of an estimate: each marginal of a Dirichlet posterior is a Beta distribution."""

import numpy as np
lazy from scipy.special import betaincinv, betaln, xlog1py, xlogy

from nbgui.bayes.model import Array


def compute_beta_marginal(
    count: int, total: int, value_count: int, smoothing: float
) -> tuple[Array, Array, Array] | None:
    """Return grid points in (0, 1), the posterior density at them, and the central 95 % interval.

    The posterior is Beta(count + λ, total − count + (value_count − 1)·λ), where λ is `smoothing`.
    Return None if it is degenerate at 0 or 1.
    """
    alpha, beta = count + smoothing, total - count + (value_count - 1) * smoothing
    if not alpha or not beta:
        return None
    low, *interval, high = betaincinv(alpha, beta, [1e-4, 0.025, 0.975, 1 - 1e-4])
    # A second grid resolves a narrow peak. Exclude 0 and 1, where the density may be infinite.
    points = np.concatenate([np.linspace(0, 1, 200), np.linspace(low, high, 200), interval])
    points = np.unique(points.clip(1e-9, 1 - 1e-9))
    log_density = xlogy(alpha - 1, points) + xlog1py(beta - 1, -points) - betaln(alpha, beta)
    return points, np.exp(log_density), np.array(interval)
