"""Labeling a sheet that cannot be trained on yet, and edits of its classes and marked words."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from nbgui.bayes.metrics import Label
from nbgui.errors import InputError
from nbgui.io.column_names import find_columns
from nbgui.io.column_role import ColumnRole
from nbgui.pipeline.label_map import map_classes
from nbgui.pipeline.labels import ValueIndex
from nbgui.pipeline.options import DecisionOptions, LabelMap
from nbgui.pipeline.source import DataSource
from nbgui.session.review import read_row_labels, with_row_labels
from nbgui.session.state import Session

NEW_LABEL_COLUMN_NAME = "label"


def list_classes(session: Session) -> list[Label]:
    """Return the classes of the rows and the keywords, then those that the user has only named."""
    dataset = session.dataset
    classes = list(dataset.labels.classes) if dataset is not None and dataset.labels else []
    for name in (*session.review_state.class_names, *dict(session.options.keywords)):
        if ValueIndex(classes).find_index(name) < 0:
            classes.append(name)
    return classes


def _with_inputs(session: Session, source: DataSource | None = None, **options: object) -> Session:
    assert session.inputs is not None
    inputs = replace(session.inputs, options=replace(session.options, **options))  # type: ignore[arg-type]
    return replace(session, inputs=replace(inputs, source=source or inputs.source))


def with_label_column(session: Session) -> Session:
    """Append an empty column and make it the label. The keywords and class names of the previous label are dropped."""
    source = session.source
    assert source is not None
    assert source.sheet is not None
    name, number = NEW_LABEL_COLUMN_NAME, 1
    while find_columns(source.sheet.column_names, [name]) != [None]:
        name = f"{NEW_LABEL_COLUMN_NAME} {(number := number + 1)}"
    sheet = source.sheet.with_empty_column(len(source.sheet.columns), name)
    source = replace(source.with_rows(sheet), read_options=source.read_options.with_role(name, ColumnRole.LABEL))
    session = replace(session, review_state=replace(session.review_state, class_names=(), class_keys=()))
    return _with_inputs(session, source, keywords=(), label_map=())


def with_named_classes(session: Session, keywords_by_class: Mapping[str, Sequence[str]]) -> Session:
    """Declare the classes and their keywords, and add a label column if the sheet has none."""
    has_explicit_label = session.source is not None and session.source.read_options.label is not None
    if not (has_explicit_label or (session.dataset is not None and session.dataset.label_name)):
        session = with_label_column(session)
    review_state = replace(session.review_state, class_names=tuple(keywords_by_class), class_keys=())
    session = replace(session, review_state=review_state.with_classes(keywords_by_class))
    return _with_inputs(session, keywords=keywords_by_class)


def with_new_class(session: Session, name: str) -> Session:
    """Declare the class `name`, which may be one that was renamed earlier."""
    state = session.review_state
    state = replace(state, class_names=tuple(dict.fromkeys([*state.class_names, name])))
    label_map = _remove_old_label(session.options.label_map, name)
    return _with_inputs(replace(session, review_state=state), label_map=label_map)


def _remove_old_label(label_map: LabelMap, name: Label) -> LabelMap:
    return tuple((old, new) for old, new in label_map if ValueIndex([old]).find_index(name) < 0)


def with_rows_labeled(session: Session, rows: Collection[int], label: Label) -> Session:
    source, dataset = session.source, session.dataset
    assert source is not None
    assert source.rows is not None
    assert dataset is not None
    return _with_inputs(session, source.with_rows(with_row_labels(source.rows, dataset, rows, str(label))))


def with_renamed_class(session: Session, old: Label, new_name: str) -> Session:
    """Rename the class `old`, or merge it into the class `new_name`, in the rows and in everything that names it.

    The label map records the change, for test data and for rows that are added later.
    """
    source, dataset, options, state = session.source, session.dataset, session.options, session.review_state
    assert source is not None
    assert dataset is not None
    classes = list_classes(session)
    if (old_index := ValueIndex(classes).find_index(old)) < 0:
        raise InputError(f"there is no class “{old}”")
    new_names = list(map(str, map_classes(classes, ((classes[old_index], new_name),))))
    new_name, is_merge, class_lookup = new_names[old_index], len(set(new_names)) < len(classes), ValueIndex(classes)

    def is_old(name: Label) -> bool:
        return class_lookup.find_index(name) == old_index

    def map_name(name: Label) -> str:
        return new_name if is_old(name) else str(name)

    assert source.rows is not None
    labels = read_row_labels(source.rows, dataset)
    is_renamed = np.array([*map(is_old, map_classes(labels.classes, options.label_map)), False])
    if len(rows := np.flatnonzero(is_renamed[labels.codes])):
        session = with_rows_labeled(session, rows, new_name)
    label_map = {old_label: map_name(new) for old_label, new in options.label_map} | {old: new_name}
    costs, priors = session.costs, session.priors
    if is_merge:  # The merged class keeps the target's costs. Its prior is the sum, if the user set both.
        costs = tuple(cost for cost in costs if not (is_old(cost[0]) or is_old(cost[1])))
        merged_priors = [prior for name, prior in priors if map_name(name) == new_name]
        priors = tuple(pair for pair in priors if map_name(pair[0]) != new_name)
        priors += ((new_name, sum(merged_priors)),) if len(merged_priors) == 2 and sum(merged_priors) < 1 else ()
    decision_options = DecisionOptions(
        tuple((map_name(actual), map_name(predicted), cost) for actual, predicted, cost in costs),
        tuple((map_name(name), prior) for name, prior in priors),
    )
    state = replace(
        state,
        class_names=tuple(dict.fromkeys(map(map_name, state.class_names))),
        class_keys=tuple((key, map_name(name)) for key, name in state.class_keys if not (is_merge and is_old(name))),
    )
    return _with_inputs(
        replace(session, decision_options=decision_options, review_state=state),
        keywords=[(map_name(name), words) for name, words in options.keywords],
        label_map=_remove_old_label(tuple(label_map.items()), new_name),
    )


def is_same_word(first: str, second: str) -> bool:
    return first.casefold().split() == second.casefold().split()


def with_word_mark(session: Session, word: str, class_name: Label | None, is_stop_word: bool = False) -> Session:
    """Make `word` a keyword of `class_name` only, or a stop word, or neither."""

    def remove_word(words: Sequence[str]) -> list[str]:
        return [other for other in words if not is_same_word(other, word)]

    keywords = [(name, remove_word(words)) for name, words in session.options.keywords]
    keywords += [] if class_name is None else [(class_name, [word])]
    stop_words = remove_word(session.options.stop_words) + [word] * is_stop_word
    return _with_inputs(session, keywords=keywords, stop_words=stop_words)
