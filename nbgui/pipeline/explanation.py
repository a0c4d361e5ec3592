"""The decomposition of one prediction into a prior and contributions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from nbgui.bayes.metrics import Label
from nbgui.bayes.model import Array
lazy from nbgui.render.notebook import render_explanation_html
lazy from nbgui.render.plain_text import format_explanation


@dataclass(frozen=True, eq=False)
class Explanation:
    """`prior` and the contributions add up to `log_odds`, the log of P(prediction) / P(rival)."""

    prediction: Label | None  # None if there is no prediction
    probabilities: dict[Label, float]
    notes: tuple[str, ...] = ()
    rival: Label | None = None
    prior: float = 0.0  # the log-ratio of the two classes' priors, which does not depend on the query
    term_names: Sequence[str] = ()  # of the query's features: pixels, words or columns
    term_values: Array = field(default_factory=lambda: np.zeros(0))
    model_terms: dict[str, float] = field(default_factory=dict)  # the contributions that belong to no feature
    origin: tuple[Any, Any] | None = None  # (classifier, example), for `_repr_html_`

    def __repr__(self) -> str:
        return f"<Explanation: {self.prediction!r} against {self.rival!r}, log-odds {self.log_odds:.3f}>"

    def __str__(self) -> str:
        return format_explanation(self)

    def _repr_html_(self) -> str | None:
        return render_explanation_html(*self.origin, self) if self.origin else None

    @property
    def confidence(self) -> float:
        return 0.0 if self.prediction is None else self.probabilities[self.prediction]

    @property
    def contributions(self) -> dict[str, float]:
        return dict(zip(self.term_names, self.term_values.tolist(), strict=True)) | self.model_terms

    @property
    def log_odds(self) -> float:
        return self.prior + float(self.term_values.sum()) + sum(self.model_terms.values())

    @property
    def is_certain(self) -> bool:
        """Whether all other classes have a probability of exactly 0, as opposed to one that underflows."""
        return self.confidence == 1 and self.log_odds == math.inf

    def get_top_contributions(self, count: int) -> tuple[list[str], Array]:
        """Return the names and values of the `count` feature terms of largest magnitude, in decreasing order."""
        indices = np.argsort(-np.abs(self.term_values), kind="stable")[:count]
        indices = indices[np.argsort(-self.term_values[indices], kind="stable")]
        return [self.term_names[index] for index in indices], self.term_values[indices]

    def get_summands(self, count: int) -> list[tuple[str, float]]:
        """Split `log_odds` into the prior, the top `count` feature terms, the sum of the rest and `model_terms`."""
        names, values = self.get_top_contributions(count)
        terms = [("the prior", self.prior), *zip(names, values.tolist(), strict=True)]
        if (remaining_count := len(self.term_names) - len(names)) and math.isfinite(self.log_odds):
            terms.append((f"the other {remaining_count:,}", float(self.term_values.sum() - values.sum())))
        return [*terms, *self.model_terms.items()]
