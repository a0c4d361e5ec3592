"""Inference of each table column's role."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nbgui.bayes.model import Array
from nbgui.errors import InputError, OptionSuggestion
from nbgui.formatting import elide_right, format_list
from nbgui.io.cells import find_missing_markers, is_number, make_match_key
from nbgui.io.column_names import find_output_columns
from nbgui.io.column_role import ColumnRole
from nbgui.io.sheet import Sheet, StringArray, encode_dictionary
from nbgui.kinds.table.columns import FEATURE_ROLES
from nbgui.kinds.table.numbers import MISSING_CODES, infer_column_unit, is_numeric
from nbgui.kinds.table.times import TIME_UNITS
from nbgui.kinds.table.units import count_units, strip_unit
from nbgui.pipeline.dates import parse_dates
from nbgui.pipeline.label_column import select_label_column
from nbgui.pipeline.options import ReadOptions
from nbgui.pipeline.sheets import has_fractions
from nbgui.pipeline.split_columns import infer_group_column, is_subject_id_name

CARDINALITY_THRESHOLD = 10
MIN_ROW_NUMBER_COUNT = 4  # Fewer consecutive integers are too likely to be data.
MAX_CODE_COUNT = 5  # distinct non-numbers, such as "refused", in a column of measurements
MIN_MEAN_WORD_COUNT = 3  # per cell of a text column
SAMPLE_ROW_COUNT = 2000
MIN_ID_FRACTION = 0.9  # distinct values / rows, above which an id identifies rows and not groups
ROW_NUMBER_REASON = "row numbers"
ID_NAME_PATTERN = r"(?i:(.*[ _.-])?(id|no\.?|name|index)|rownames|unnamed: \d+|#|编号|序号|姓名)|.*[a-z]I[dD]"
_ROW_NUMBER_PATTERN = re.compile(r"([^\d.,+-]{0,10})([0-9]{1,9})(?:[.,]0+)?")  # such as 7, 7.0, 007 and D7
_ANNOTATION_NAME_PATTERN = re.compile(r"(?i)(notes?|comments?|remarks?|extra|备注)")
# Scripts without spaces, such as Chinese, count as one word per two characters.
_WORD_PATTERN = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]{1,2}|(?<!\S)[^\W\d_]+(?![^\s.,;:!?'’])")


@dataclass(frozen=True)
class InferredRoles:
    roles: list[str]  # by column index
    label_candidates: list[str]  # the names of other possible labels, if position alone selected the label
    ignore_reasons: dict[str, str]  # by the name of each ignored column


class _ColumnProfile:
    """The distinct non-missing values in a sample of a column's rows, and their counts."""

    def __init__(self, sheet: Sheet, index: int, rows: Array | None, missing_values: tuple[str, ...] | None) -> None:
        self.name, self.column = sheet.column_names[index], sheet.columns[index]
        self.declared_type = sheet.declared_types.get(self.name)
        dictionary, codes = encode_dictionary(self.column if rows is None else self.column.take(rows))
        spellings = dictionary.to_pylist()
        missing_markers = find_missing_markers(spellings, missing_values, sheet.get_declared_values(index))
        is_present = np.array([cell not in missing_markers for cell in spellings], bool)
        self.distinct_cells: StringArray = dictionary.filter(is_present)
        self.distinct_values: list[str] = [cell for cell in spellings if cell not in missing_markers]
        self.cardinality = len(self.distinct_values)
        self.value_counts = np.bincount(codes, minlength=len(spellings))[is_present]
        self.non_missing_count = int(self.value_counts.sum())
        self.sample_row_count = len(codes)

    @property
    def role(self) -> str:
        return self._role_and_reason[0]

    @property
    def ignore_reason(self) -> str:
        return self._role_and_reason[1]

    @cached_property
    def _role_and_reason(self) -> tuple[str, str]:
        """The inferred role, and the reason if it is IGNORED."""
        if self.declared_type in (ColumnRole.CATEGORICAL, ColumnRole.NUMERIC):
            return self.declared_type, ""
        if not self.non_missing_count:
            is_sampled = len(self.column) > SAMPLE_ROW_COUNT
            return (ColumnRole.CATEGORICAL, "") if is_sampled else (ColumnRole.IGNORED, "no values")
        if self.is_row_number and len(self.column) >= CARDINALITY_THRESHOLD:
            return ColumnRole.IGNORED, ROW_NUMBER_REASON
        if re.fullmatch(ID_NAME_PATTERN, self.name) and self.cardinality > MIN_ID_FRACTION * self.non_missing_count > 1:
            return ColumnRole.IGNORED, "an id or a name for each row"
        if self.declared_type != ColumnRole.TEXT and (role := self._infer_numeric_role()):
            return role, ""
        if self.contains_dates():
            return ColumnRole.DATE, ""
        is_mostly_distinct = self.cardinality > max(CARDINALITY_THRESHOLD, self.non_missing_count / 2)
        estimated_value_count = len(self.column) * self.non_missing_count / self.sample_row_count
        if not is_mostly_distinct or len(self.column.unique()) <= estimated_value_count / 2:
            return ColumnRole.CATEGORICAL, ""
        if self._contains_sentences():
            return ColumnRole.TEXT, ""
        return ColumnRole.IGNORED, self._describe_distinct_cells()

    def _describe_distinct_cells(self) -> str:
        """Explain why a column of mostly distinct cells is not numeric."""
        units = count_units(self.distinct_cells)
        if len(units) > 1 and 2 * units.total() > min(self.cardinality, 200):
            return f"numbers in different units: {format_list([unit for unit, _ in units.most_common()], 4)}"
        example = self.distinct_values[int(is_numeric(self.distinct_cells, self._unit).argmin())]
        return f"mostly different cells, such as “{elide_right(example)}”, that are not numbers, dates or sentences"

    def contains_dates(self) -> bool:
        """Tolerate 10 % of invalid cells, so that a typo raises a parse error instead of changing the role."""
        if sum(map(str.isdigit, "".join(self.distinct_values[:50]))) < 2 * min(self.cardinality, 50):
            return False
        is_date = ~np.isnan(parse_dates(self.distinct_cells)[0])
        row_count, invalid_count = self._count_rows(is_date)
        return bool(is_date.any()) and invalid_count <= row_count / 10

    @cached_property
    def _is_present(self) -> Array:
        """A mask of the distinct values that are not numeric missing markers."""
        return np.array([cell not in MISSING_CODES for cell in self.distinct_values], bool)

    @cached_property
    def _present_cells(self) -> StringArray:
        return self.distinct_cells if self._is_present.all() else self.distinct_cells.filter(self._is_present)

    @cached_property
    def _unit(self) -> str:
        return infer_column_unit(self._present_cells)

    def _count_rows(self, is_valid: Array) -> tuple[int, int]:
        """Count the rows without a numeric missing marker, and those of them whose distinct value is not valid."""
        counts = self.value_counts[self._is_present]
        return int(counts.sum()), int(counts[~is_valid[self._is_present]].sum())

    def _contains_sentences(self) -> bool:
        sample = [cell[:200] for cell in self.distinct_values[:200]]
        word_count = sum(len(_WORD_PATTERN.findall(cell)) for cell in sample)
        return word_count >= MIN_MEAN_WORD_COUNT * len(sample)

    def _infer_numeric_role(self) -> str | None:
        """Return the role of a column of numbers, or None if the cells are not numbers."""
        if not any(map(str.isdigit, "".join(self.distinct_values[:50]))):
            return None
        is_valid = is_numeric(self.distinct_cells, self._unit)
        row_count, invalid_count = self._count_rows(is_valid)
        if not invalid_count and len(self._present_cells) > CARDINALITY_THRESHOLD:
            return ColumnRole.NUMERIC
        cells = self._present_cells[:200]
        is_word_unit = any(map(str.isalpha, self._unit))
        keys = list(map(make_match_key, (strip_unit(cells, self._unit) if is_word_unit else cells).to_pylist()))
        # A typo or a code among measurements must raise a parse error instead of changing the role.
        has_typos = invalid_count <= max(1, row_count / 10)
        has_codes = int(np.count_nonzero(self._is_present & ~is_valid)) <= MAX_CODE_COUNT
        if np.count_nonzero(is_valid) > 2 * CARDINALITY_THRESHOLD:
            is_measurement = has_typos or has_codes
        else:  # With few values and a word, such as "2 years" and "10+ years", the cells are categories.
            is_measurement = has_typos and not is_word_unit and sum(len(key) > 1 for key in keys) > 4
        if not keys or (invalid_count and not is_measurement):
            return None
        is_repeated = len(keys) <= max(3, row_count / 2)
        if self._unit in TIME_UNITS and len(keys) <= CARDINALITY_THRESHOLD and is_repeated:
            return ColumnRole.CATEGORICAL
        if len(keys) > CARDINALITY_THRESHOLD or not all(is_number(key) and key.lstrip("+-").isdigit() for key in keys):
            return ColumnRole.NUMERIC
        is_small = max(abs(int(key)) for key in keys) <= 2 * CARDINALITY_THRESHOLD
        is_frequent = len(keys) * CARDINALITY_THRESHOLD <= row_count
        return ColumnRole.CATEGORICAL if (is_small and is_repeated) or is_frequent else ColumnRole.NUMERIC

    @cached_property
    def is_row_number(self) -> bool:
        """Whether the first cells and the last one are their 0-based or 1-based row number, after a common prefix."""
        if (
            len(self.column) < MIN_ROW_NUMBER_COUNT
            or self.cardinality < self.sample_row_count
            or self.declared_type in (ColumnRole.CATEGORICAL, ColumnRole.NUMERIC)
        ):
            return False
        starts = set()
        for row in (*range(min(len(self.column), CARDINALITY_THRESHOLD)), len(self.column) - 1):
            if not (match := _ROW_NUMBER_PATTERN.fullmatch(self.column[row].as_py())):
                return False
            starts.add((match[1], int(match[2]) - row))
        return len(starts) == 1 and starts.pop()[1] in (0, 1)

    def is_label_candidate(self) -> bool:
        """Reject measurements, dates and mostly distinct values."""
        if self.declared_type == ColumnRole.CATEGORICAL:
            return True
        if not 0 < self.cardinality <= max(4, self.non_missing_count / 2) or has_fractions(self.distinct_values):
            return False
        if not all(is_number(cell) and len(cell) < 16 for cell in self.distinct_values):
            return self.role not in (ColumnRole.NUMERIC, ColumnRole.DATE)
        # Integer classes are few, or numbered from 0 or 1; a quantity such as an age is neither.
        numbers = [float(cell.replace(",", ".")) for cell in self.distinct_values]
        is_enumeration = min(numbers) >= 0 and max(numbers) <= self.cardinality
        return self.cardinality <= 2 or self.role == ColumnRole.CATEGORICAL or is_enumeration


def get_explicit_roles(sheet: Sheet, read_options: ReadOptions) -> dict[int, str]:
    """Return, by column index, the roles that need no inference, excluding the label."""
    roles: dict[int, str] = dict.fromkeys(find_output_columns(sheet.column_names), ColumnRole.IGNORED)
    columns_by_role = {
        ColumnRole.TEXT: read_options.text,
        ColumnRole.NUMERIC: read_options.numeric,
        ColumnRole.CATEGORICAL: read_options.categorical,
        ColumnRole.IGNORED: read_options.ignore,
    }
    for role, columns in columns_by_role.items():
        roles |= dict.fromkeys(map(sheet.get_column_index, columns), role)
    if read_options.group is not None:
        roles[sheet.get_column_index(read_options.group)] = ColumnRole.GROUP
    if read_options.time_order is not None:  # An explicit feature role keeps it a feature.
        roles.setdefault(sheet.get_column_index(read_options.time_order), ColumnRole.TIME_ORDER)
    return roles


def infer_roles(sheet: Sheet, read_options: ReadOptions, is_labeled: bool) -> InferredRoles:
    rows = None
    if len(sheet) > SAMPLE_ROW_COUNT:
        # Sample at random: a fixed stride could alias with a periodic pattern in the rows.
        rows = np.sort(np.random.default_rng(0).choice(len(sheet), SAMPLE_ROW_COUNT, replace=False))
    profiles = [_ColumnProfile(sheet, index, rows, read_options.missing) for index in range(len(sheet.column_names))]
    roles = get_explicit_roles(sheet, read_options)
    roles |= {
        index: ColumnRole.DATE
        for index, role in roles.items()
        if role == ColumnRole.NUMERIC and profiles[index].contains_dates()
    }
    alternative_names: list[str] = []
    if is_labeled:
        eligible_profiles = {index: profile for index, profile in enumerate(profiles) if index not in roles}
        label_index, alternative_names = _infer_label_column(sheet, read_options, eligible_profiles)
        if roles.get(label_index) in (ColumnRole.GROUP, ColumnRole.TIME_ORDER):
            cause = f"column {sheet.column_names[label_index]} is the label, so it cannot also split the rows"
            raise InputError(cause, sheet.source)
        roles[label_index] = ColumnRole.LABEL
    if read_options.group is None:
        indices = (index for index in range(len(profiles)) if roles.get(index) in (None, ColumnRole.IGNORED))
        if (group_index := infer_group_column(sheet, indices)) is not None:
            roles[group_index] = ColumnRole.GROUP
    output_indices = find_output_columns(sheet.column_names)
    reasons = {index: "nbgui's own output" if index in output_indices else "by your choice" for index in roles}
    inferred_profiles = {index: profile for index, profile in enumerate(profiles) if index not in roles}
    roles |= {index: profile.role for index, profile in inferred_profiles.items()}
    reasons |= {index: profile.ignore_reason for index, profile in inferred_profiles.items()}
    # In a small table, consecutive integers may be the data, so they are ignored only beside other features.
    row_number_indices = [index for index, profile in inferred_profiles.items() if profile.is_row_number]
    if any(role in FEATURE_ROLES and index not in row_number_indices for index, role in roles.items()):
        roles |= dict.fromkeys(row_number_indices, ColumnRole.IGNORED)
        reasons |= dict.fromkeys(row_number_indices, ROW_NUMBER_REASON)
    ignore_reasons = {
        name: reasons[index] for index, name in enumerate(sheet.column_names) if roles[index] == ColumnRole.IGNORED
    }
    return InferredRoles([roles[index] for index in range(len(profiles))], alternative_names, ignore_reasons)


def _infer_label_column(
    sheet: Sheet, read_options: ReadOptions, profiles: dict[int, _ColumnProfile]
) -> tuple[int, list[str]]:
    """Return the label column's index and the alternatives' names. `profiles` holds the eligible columns."""

    def is_coordinate(index: int) -> bool:
        return profiles[index].name.casefold() == "y" and has_fractions(profiles[index].distinct_values)

    def is_annotation(profile: _ColumnProfile) -> bool:
        """Return whether the column is a subject's ID, or is named like a comment and holds no classes."""
        if _ANNOTATION_NAME_PATTERN.fullmatch(profile.name):
            return profile.cardinality < 2 or not profile.is_label_candidate()
        return is_subject_id_name(profile.name)

    def find_last_column() -> int | None:
        """Skip trailing columns that are annotations or mostly empty."""
        counts = {index: profile.non_missing_count for index, profile in profiles.items() if not is_annotation(profile)}
        max_count = max(counts.values(), default=0)
        last_index = max((index for index, count in counts.items() if 4 * count > max_count), default=None)
        return last_index if last_index is not None and profiles[last_index].is_label_candidate() else None

    label_index, alternative_indices = select_label_column(
        sheet.column_names,
        sorted(profiles, key=lambda index: profiles[index].cardinality),
        [lambda index: profiles[index].cardinality > 1 and profiles[index].is_label_candidate()],
        sheet.source,
        explicit_index=None if read_options.label is None else sheet.get_column_index(read_options.label),
        can_match_name=lambda index: not is_coordinate(index),
        break_name_tie=lambda indices: [max(indices)],
        find_default_index=find_last_column,
    )
    if label_index is None:
        cause = "no column looks like a label: each holds measurements or mostly different values"
        suggestion = OptionSuggestion("label", [profile.name for profile in profiles.values()])
        raise InputError(cause, sheet.source, suggestion)
    return label_index, [sheet.column_names[index] for index in alternative_indices]
