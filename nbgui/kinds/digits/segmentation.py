"""Segment a cell of handwriting into the symbols, signs and decimal marks that the model finds most likely.

The cell is over-segmented into fragments, ordered from left to right. Each span of consecutive fragments has a cost
as a symbol and another as a mark, and dynamic programming finds the partition with the minimum total cost.
Lengths are in units of the writing height.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nbgui.bayes.model import Array
from nbgui.kinds.digits.fragments import MIN_SYMBOL_HEIGHT, Fragment, Role, find_mark_roles, split_into_fragments
from nbgui.kinds.digits.page_layout import Cell, compute_boxes

# The costs are negative log-probabilities, fitted by maximum conditional likelihood on digits, numbers and tables by
# the tuning writers of benchmarks/pages.py, and on half of the letters and cheques. Some were then
# adjusted on a second third of the writers, whom that benchmark does not report on either.
SYMBOL_BASE_COST = 3.5
SHORT_SYMBOL_COST = 7.5
TALL_SYMBOL_COST = 4.1
WIDE_SYMBOL_COST = 4.6
VERTICAL_OFFSET_COST = 7.0
BASELINE_OFFSET_COST = 9.4
OUTLIER_LENGTH_COST = 3.8
AMBIGUITY_COST = 4.1
NOISE_BASE_COST = 1.7
NOISE_LENGTH_COST = 10.7
MINUS_COST = -7.3
POINT_COST = -2.6
COMMA_COST = -3.8
MARK_LENGTH_COST = 14.0
GAP_COST = -6.3
CUT_COST = 1.7
SINGLE_COMPONENT_CUT_COST = 5.6
MERGED_COMPONENT_COST = 2.3
STROKE_CUT_COST = 0.8
CONTACT_COST = 10.0
OVERLAP_COST = 15.3
NESTING_COST = 5.0
MAX_OUTLIER_SCORE = 1.5  # The cap keeps an unknown symbol from being cut into known ones.
MAX_CONTACT_DISTANCE = 0.12  # Strokes further apart than this do not touch.
MAX_SYMBOL_WIDTH, MAX_NOISE_HEIGHT, MAX_SPECK_LENGTH = 2.0, 0.65, 0.3
MAX_SINGLE_COMPONENT_WIDTH = 1.5
MAX_FRAGMENTS_PER_SYMBOL = 14
MAX_CUT_COST = 18.0  # Costlier cuts are pruned.
# A span is scored only if, at a typical outlier score, some partition with it is within the margin of the best.
TYPICAL_OUTLIER_SCORE, TYPICAL_STROKE_LENGTH, PRUNING_MARGIN = 0.65, 2.3, 11.0
MAX_COMPONENT_LENGTH = 3.5  # One component with longer strokes may be two symbols that touch.
BEAM_WIDTH = 3
MAX_RIVAL_MARGIN = 4.5  # A partition that costs over the margin more does not lower confidence.


MARK_COSTS = {Role.MINUS: MINUS_COST, Role.POINT: POINT_COST, Role.COMMA: COMMA_COST}


class Span(NamedTuple):
    start: int  # fragment indices
    end: int
    role: Role
    cost: float  # including the cut at its end, and excluding the cost of the model's score
    length: float  # of its strokes
    is_component: bool = False  # whether it is exactly one stroke or connected component, of the width of a symbol


class SymbolScore(NamedTuple):
    outlier_score: float  # about 0.5 for a typical symbol, and rarely above 1
    class_index: int
    confidence: float


class Segment(NamedTuple):
    role: Role
    components: list[Array]


@dataclass(frozen=True, eq=False)
class Lattice:
    """The candidate spans of one cell, ordered by start."""

    fragments: list[Fragment]
    spans: list[Span]
    is_drawn: bool

    @property
    def symbol_spans(self) -> list[Span]:
        return [span for span in self.spans if span.role == Role.SYMBOL]

    def get_points(self, span: Span) -> Array:
        return np.concatenate([fragment.dense_points for fragment in self.fragments[span.start : span.end]])

    def _join_slices(self, span: Span) -> list[Array]:
        """Return the source points of `span`, with one array for each component."""
        parts_by_component: dict[int, list[Array]] = {}
        for fragment in self.fragments[span.start : span.end]:
            parts_by_component.setdefault(fragment.component_index, []).append(fragment.source_points)
        return [parts[0] if len(parts) == 1 else np.concatenate(parts) for parts in parts_by_component.values()]

    def find_best_segments(self, scores: Sequence[SymbolScore]) -> tuple[list[Segment], float]:
        """Return the best partition given the `scores` of `symbol_spans`, and its probability among other texts."""
        score_iterator = iter(scores)
        # For each fragment index, the cheapest path to it for each distinct text.
        paths: dict[int, dict[tuple[object, ...], tuple[float, tuple[Span, ...]]]] = {0: {(): (0, ())}}
        for span in self.spans:
            cost, token = span.cost, (span.role,) if span.role in MARK_COSTS else tuple[object, ...]()
            if span.role == Role.SYMBOL:
                score = next(score_iterator)
                cost, token = cost + _compute_score_cost(span, score), (score.class_index,)
            if len(prefixes := paths.get(span.start, {})) > BEAM_WIDTH:
                prefixes = paths[span.start] = dict(sorted(prefixes.items(), key=lambda item: item[1][0])[:BEAM_WIDTH])
            extensions = paths.setdefault(span.end, {})
            for text, (prefix_cost, prefix) in prefixes.items():
                if prefix_cost + cost < extensions.get(text + token, (math.inf,))[0]:
                    extensions[text + token] = prefix_cost + cost, (*prefix, span)
        (best_cost, best_path), *rivals = sorted(paths[len(self.fragments)].values(), key=lambda path: path[0])
        margins = [cost - best_cost for cost, _ in rivals if cost - best_cost < MAX_RIVAL_MARGIN]
        segments = [Segment(span.role, self._join_slices(span)) for span in best_path]
        return segments, 1 / (1 + sum(math.exp(-margin) for margin in margins))


def build_lattice(cell: Cell, is_drawn: bool) -> Lattice:
    """Pen strokes are never cut; a picture's touching symbols can be."""
    fragments = split_into_fragments(cell, is_drawn)
    boxes = compute_boxes([fragment.points for fragment in fragments])
    roles = find_mark_roles(fragments)
    cut_costs = [0, *_compute_cut_costs(fragments, boxes, roles, is_drawn), 0]
    spans = list(_iter_candidate_spans(fragments, boxes, roles, cut_costs, is_drawn))
    return Lattice(fragments, _prune_spans(spans, len(fragments)), is_drawn)


def _compute_cut_costs(
    fragments: list[Fragment], boxes: Array, roles: list[Role | None], is_drawn: bool
) -> Iterator[float]:
    """Yield the cost of a symbol boundary after each fragment but the last."""
    lefts, _, rights, _ = boxes.tolist()
    indices = [fragment.component_index for fragment in fragments]
    # A cell with one narrow component usually shows one symbol.
    is_single_component = not any(indices) and max(rights) - min(lefts) < MAX_SINGLE_COMPONENT_WIDTH
    component_cut_cost = CUT_COST + SINGLE_COMPONENT_CUT_COST * is_single_component
    for end in range(1, len(fragments)):
        before, after = slice(max(end - 4, 0), end), slice(end, end + 4)
        gap = min(lefts[after]) - max(rights[before])
        cost = GAP_COST * min(max(gap, 0), 0.5) + (STROKE_CUT_COST if is_drawn else 0)
        if is_drawn and gap < MAX_CONTACT_DISTANCE:
            left, right = (np.concatenate([part.points for part in fragments[side]]) for side in (before, after))
            left, right = (side[:: len(side) // 150 + 1] @ [1, 1j] for side in (left, right))  # as complex numbers
            contact = max(1 - float(np.abs(left[:, None] - right).min()) / MAX_CONTACT_DISTANCE, 0)
            cost += contact * (CONTACT_COST + OVERLAP_COST * max(-gap, 0))
        elif not set(indices[before]).isdisjoint(indices[after]):
            cost += component_cut_cost
        elif gap < 0 and not (roles[end - 1] or roles[end]):
            cost += NESTING_COST * -gap
        yield cost


def _iter_candidate_spans(
    fragments: list[Fragment], boxes: Array, roles: list[Role | None], cut_costs: list[float], is_drawn: bool
) -> Iterator[Span]:
    lefts, tops, rights, bottoms = boxes.tolist()
    # Cumulative sums over the fragments.
    lengths, point_counts, y_sums = np.cumsum(
        [(0, 0, 0), *((part.length, len(part.points), part.points[:, 1].sum()) for part in fragments)], axis=0
    ).T.tolist()
    fragment_counts = Counter(fragment.component_index for fragment in fragments)
    tall_component_indices = [
        fragment.component_index if bottom - top > MAX_NOISE_HEIGHT else None
        for fragment, top, bottom in zip(fragments, tops, bottoms, strict=True)
    ]
    cut_indices = [index for index, cost in enumerate(cut_costs) if cost < MAX_CUT_COST]
    for position, start in enumerate(cut_indices[:-1]):
        ends = cut_indices[position + 1 : position + 1 + MAX_FRAGMENTS_PER_SYMBOL]
        for end in ends if start or ends[-1] == len(fragments) else [*ends, len(fragments)]:
            is_whole_cell = end - start == len(fragments)
            width = max(rights[start:end]) - min(lefts[start:end])
            if width > MAX_SYMBOL_WIDTH and end != ends[0] and not is_whole_cell:
                continue
            height, length = max(bottoms[start:end]) - min(tops[start:end]), lengths[end] - lengths[start]
            offset = (y_sums[end] - y_sums[start]) / (point_counts[end] - point_counts[start])
            if height > MIN_SYMBOL_HEIGHT or is_whole_cell:
                cost = SYMBOL_BASE_COST + SHORT_SYMBOL_COST * max(1 - height, 0) ** 2
                cost += WIDE_SYMBOL_COST * max(width / max(height, 1) - 0.8, 0) + VERTICAL_OFFSET_COST * abs(offset)
                cost += TALL_SYMBOL_COST * max(height - 1.1, 0) + BASELINE_OFFSET_COST * abs(
                    max(bottoms[start:end]) - 0.5
                )
                if not is_drawn and end - start > 1:
                    cost += MERGED_COMPONENT_COST * max(len(set(tall_component_indices[start:end]) - {None}) - 1, 0)
                first_index, last_index = fragments[start].component_index, fragments[end - 1].component_index
                is_component = first_index == last_index and fragment_counts[first_index] == end - start
                is_component &= width < MAX_SINGLE_COMPONENT_WIDTH
                yield Span(start, end, Role.SYMBOL, cut_costs[end] + cost, length, is_component)
            if height > MAX_NOISE_HEIGHT or is_whole_cell:
                continue
            if (role := roles[start]) and end == start + 1:
                cost = MARK_COSTS[role] + MARK_LENGTH_COST * math.hypot(width, height)
            else:
                role = Role.UNREAD if is_drawn or length > MAX_SPECK_LENGTH else Role.SPECK
                cost = NOISE_BASE_COST + NOISE_LENGTH_COST * length
            yield Span(start, end, role, cut_costs[end] + cost, length)


def _compute_score_cost(span: Span, score: SymbolScore) -> float:
    """Weighted by stroke length, so that the total weight is similar for every partition of the cell."""
    outlier_cost = OUTLIER_LENGTH_COST * span.length * min(score.outlier_score, MAX_OUTLIER_SCORE)
    return outlier_cost + AMBIGUITY_COST * (1 - score.confidence)


def _prune_spans(spans: list[Span], fragment_count: int) -> list[Span]:
    """Keep the spans of the partitions that could be the best, by a forward and a backward pass."""
    costs = []
    for span in spans:
        # More ink than one symbol has predicts a poor fit.
        length_ratio = max(span.length / (MAX_COMPONENT_LENGTH if span.is_component else TYPICAL_STROKE_LENGTH), 1)
        score = SymbolScore(TYPICAL_OUTLIER_SCORE * length_ratio, 0, 1)
        costs.append(span.cost + (_compute_score_cost(span, score) if span.role == Role.SYMBOL else 0))
    forward, backward = [0.0] + [math.inf] * fragment_count, [math.inf] * fragment_count + [0.0]
    for span, cost in zip(spans, costs, strict=True):
        forward[span.end] = min(forward[span.end], forward[span.start] + cost)
    for span, cost in zip(spans[::-1], costs[::-1], strict=True):
        backward[span.start] = min(backward[span.start], backward[span.end] + cost)
    max_cost = forward[-1] + PRUNING_MARGIN
    return [
        span
        for span, cost in zip(spans, costs, strict=True)
        if forward[span.start] + cost + backward[span.end] <= max_cost
    ]
