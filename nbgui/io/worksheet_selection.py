"""Selection of the worksheets that hold a dataset, as opposed to a cover page, a data dictionary or a summary."""

from collections.abc import Mapping

from nbgui.io.cells import is_number
from nbgui.io.column_names import TEXT_COLUMN_NAMES
from nbgui.io.header import MAX_TITLE_ROW_COUNT, KnownTerms, Rows


class _WorksheetProfile:
    """The casefolded cells of a worksheet's first rows."""

    def __init__(self, name: str, sample: Rows) -> None:
        rows = [[cell.casefold() for cell in cells] for cells in sample if any(cells)]
        self.name = name
        self.columns = [list(filter(None, cells)) for cells in zip(*rows, strict=True)]
        self.is_table = sum(sum(map(bool, cells)) > 1 for cells in rows) > 1
        widest_row = max(rows[:MAX_TITLE_ROW_COUNT], key=lambda cells: sum(map(bool, cells)), default=[])
        self.column_names = {cell for cell in widest_row if cell and not is_number(cell)}
        # A label column repeats its values.
        self.has_repeated_values = any(
            len(cells) > 3 and len(set(cells)) <= 0.75 * len(cells) for cells in self.columns
        )

    def is_dictionary_of(self, other: _WorksheetProfile) -> bool:
        """Return whether one column lists most of the column names of `other`."""
        match_count = max((len(other.column_names.intersection(cells)) for cells in self.columns), default=0)
        return other is not self and match_count > max(1, len(other.column_names) / 2)

    def is_summary_of(self, other: _WorksheetProfile) -> bool:
        """Return whether the rows list the categories of a later column of `other`, as in a pivot table."""
        keys = set(self.columns[0]) if self.columns else set()
        if other is self or len(keys) < 3 or len(keys) < len(self.columns[0]):
            return False
        columns = (cells for cells in other.columns[1:] if len(cells) > 2 * len(keys))
        return any(keys >= set(cells) and len(keys) <= 2 * len(set(cells)) for cells in columns)

    def is_description_of(self, other: _WorksheetProfile) -> bool:
        return self.is_dictionary_of(other) or self.is_summary_of(other)

    def has_columns_of(self, other: _WorksheetProfile) -> bool:
        return 2 * len(self.column_names & other.column_names) >= len(other.column_names) > 0


def find_dataset_worksheets(samples: Mapping[str, Rows], known_terms: KnownTerms) -> list[str]:
    """Return the names of the worksheets that could hold the data, given each one's first rows. It is never empty."""
    profiles = [_WorksheetProfile(name, sample) for name, sample in samples.items()]
    # Each rule narrows the candidates, unless it would leave none.
    profiles = [profile for profile in profiles if not any(map(profile.is_description_of, profiles))] or profiles
    if matches := [profile for profile in profiles if profile.column_names & known_terms.column_names]:
        return [profile.name for profile in matches]
    profiles = [profile for profile in profiles if profile.is_table] or profiles
    datasets = [profile for profile in profiles if profile.has_repeated_values]
    matches = [profile for profile in profiles if profile in datasets or any(map(profile.has_columns_of, datasets))]
    profiles = matches or profiles
    if not any(profile.is_table for profile in profiles):
        profiles = [profile for profile in profiles if profile.column_names & TEXT_COLUMN_NAMES] or profiles
    return [profile.name for profile in profiles]
