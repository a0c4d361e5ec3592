"""Formatting of counts, lists, percentages and user text for messages."""

from collections.abc import Sequence

# A terminal interprets control characters and XML forbids them, so each is shown as its symbol, such as ␛.
_CONTROL_SYMBOLS = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n\r"}
_CONTROL_SYMBOLS |= dict.fromkeys([*range(0x7F, 0xA0), *range(0xD800, 0xE000), 0xFFFE, 0xFFFF], 0xFFFD)


def escape_control_characters(text: str) -> str:
    return text if text.isprintable() else text.translate(_CONTROL_SYMBOLS)


def to_single_line(text: object) -> str:
    return escape_control_characters(" ".join(str(text).split()))


def format_count(count: int, noun: str) -> str:
    suffix = "" if count == 1 else "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{suffix}"


def elide_right(text: object, max_length: int = 40) -> str:
    line = to_single_line(str(text)[: 4 * max_length])
    return line if len(line) <= max_length else line[: max_length - 1] + "…"


def elide_middle(name: object, max_length: int) -> str:
    """Elide the middle of `name`, since class and file names often differ only in their suffix."""
    line = to_single_line(name)
    return line if len(line) <= max_length else f"{line[: max_length // 3]}…{line[max_length // 3 + 1 - max_length :]}"


def format_list(names: Sequence[object], max_count: int = 12) -> str:
    suffix = f" and {len(names) - max_count:,} more" if len(names) > max_count else ""
    return ", ".join(map(elide_right, names[:max_count])) + suffix


def join_with_and(parts: Sequence[str]) -> str:
    *others, last = parts
    return f"{', '.join(others)} and {last}" if others else last


def format_percent(fraction: float, is_certain: bool = False) -> str:
    """Format `fraction` as a percentage. Only 0 is shown as 0, and only `is_certain` gives 100."""
    if is_certain:
        return "100\u00a0%"
    text = ">99.9" if fraction > 0.9995 else "<0.1" if 0 < fraction < 0.0005 else f"{100 * fraction:.1f}"
    return f"{text}\u00a0%"


def format_signed(number: float) -> str:
    return f"{number:+.2f}".replace("-", "−").replace("inf", "∞")
