"""The spellings of true and false."""

from collections.abc import Sequence

from nbgui.io.cells import make_match_key

_SPELLING_PAIRS = ("true false", "1 0", "yes no", "t f", "y n", "wahr falsch", "vrai faux", "verdadero falso", "是 否")
_BOOLEAN_BY_KEY = {
    key: is_true for pair in _SPELLING_PAIRS for key, is_true in zip(pair.split(), (True, False), strict=True)
}


def parse_boolean(cell: str) -> bool | None:
    """Return the value of a cell such as TRUE, 0 or yes, or None if it is not a boolean."""
    return _BOOLEAN_BY_KEY.get(make_match_key(cell).casefold())


def get_boolean_codes(values: Sequence[str]) -> dict[bool | None, int]:
    """Map True and False to their indices in `values`. Return an empty dict unless `values` are distinct booleans."""
    codes = {parse_boolean(value): code for code, value in enumerate(values[:2])}
    return codes if len(codes) == len(values) and None not in codes else {}


def normalize_boolean_spellings(spellings: list[str], missing_markers: set[str]) -> list[str]:
    """Replace 1 and 0 with the spellings of true and false, if `spellings` mixes the two forms and has no others."""
    words: dict[bool | None, str] = {}
    for cell in (cell for cell in spellings if cell not in missing_markers):
        if (key := make_match_key(cell)) in ("true", "false"):
            words.setdefault(key == "true", cell)
        elif key not in ("1", "0"):
            return spellings
    return [words.get(parse_boolean(cell), cell) for cell in spellings]
