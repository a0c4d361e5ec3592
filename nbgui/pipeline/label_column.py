"""Selection of the label column, shared by all data kinds."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from nbgui.errors import InputError, OptionSuggestion
from nbgui.io.column_names import find_column, score_label_name

type ColumnPredicate = Callable[[int], bool]


class LabelSelection(NamedTuple):
    column_index: int | None  # None if no column qualifies
    alternative_indices: tuple[int, ...] = ()  # the other candidates, if position alone decided


def select_label_column(
    column_names: Sequence[str],
    eligible_indices: Sequence[int],
    predicates: Sequence[ColumnPredicate],
    source: object,
    *,
    explicit_index: int | None = None,
    max_name_score: int = 3,
    can_match_name: ColumnPredicate = lambda index: True,
    break_name_tie: Callable[[list[int]], list[int]] = list,
    find_default_index: Callable[[], int | None] = lambda: None,
) -> LabelSelection:
    """Select the label column by the first rule that applies.

    1. `explicit_index`, the user's choice.
    2. The columns that satisfy `can_match_name` and have the highest nonzero `score_label_name`, capped at
       `max_name_score`. `break_name_tie` narrows them to a nonempty subset. A column named "prediction" that
       satisfies one of `predicates` joins them, since it may hold either the labels or another model's output.
    3. The positional default from `find_default_index`, with the columns of rule 4 as alternatives.
    4. The columns that satisfy the first of `predicates` that any column satisfies.

    Rules 2 and 4 consider only `eligible_indices`, whose order is that of the alternatives and suggestions.
    If they leave several columns, raise an `InputError` for `source` that suggests each.
    """
    if explicit_index is not None:
        return LabelSelection(explicit_index)
    name_scores = {
        index: min(score, max_name_score)
        for index in eligible_indices
        if (score := score_label_name(column_names[index])) and can_match_name(index)
    }
    prediction_indices = [
        index
        for index in eligible_indices
        if column_names[index].casefold() == "prediction" and any(predicate(index) for predicate in predicates)
    ]
    if name_scores or prediction_indices:
        best_score = max(name_scores.values(), default=0)
        best_indices = [index for index, score in name_scores.items() if score == best_score]
        candidates = (best_indices and break_name_tie(best_indices)) + prediction_indices
    else:
        matches = (list(filter(predicate, eligible_indices)) for predicate in predicates)
        candidates = next(filter(None, matches), [])
        if (default_index := find_default_index()) is not None:
            return LabelSelection(default_index, tuple(index for index in candidates if index != default_index))
    if len(candidates) > 1:
        suggestion = OptionSuggestion("label", [_format_option_value(column_names, index) for index in candidates])
        raise InputError("more than one column could be the label", source, suggestion)
    return LabelSelection(candidates[0] if candidates else None)


def _format_option_value(column_names: Sequence[str], index: int) -> str:
    """Return the column's name, or its 1-based number if the name is empty or selects another column."""
    name = column_names[index]
    return name if name and find_column(column_names, name) == index else str(index + 1)
