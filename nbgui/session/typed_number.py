"""A number as a student writes it, with the precision that its digits imply."""

import re
import unicodedata
from decimal import Decimal, localcontext
from enum import IntEnum
from typing import NamedTuple

from nbgui.calculation.arithmetic import DECIMAL_CONTEXT
from nbgui.errors import InputError
from nbgui.formatting import elide_right

MAX_TEXT_LENGTH = 80
EXACT_TOLERANCE = Decimal("1e-9")  # relative; the classifier computes in floating point
CLOSE_TOLERANCE = Decimal("0.02")  # relative; the typical error of a product of rounded factors
_DECIMAL = r"(?:\d+\.?\d*|\.\d+)"
_FRACTION_PATTERN = re.compile(r"(\d+)[/÷](\d*[1-9]\d*)")
_DECIMAL_PATTERN = re.compile(rf"([+-]?{_DECIMAL})(?:(?:e|[x×*·]10(?:\^|\*\*)?)[({{]?([+-]?\d{{1,5}})[)}}]?)?(%?)")


class Agreement(IntEnum):
    """How a value relates to a typed number, from the best to the worst."""

    ROUNDED = 0
    TRUNCATED = 1
    CLOSE = 2


class TypedNumber(NamedTuple):
    value: Decimal
    unit: Decimal  # of the last digit; 0 if the value is exact
    is_percentage: bool = False

    def to_percentage(self) -> TypedNumber:
        return TypedNumber(self.value / 100, self.unit / 100, True)

    def compare_value(self, value: Decimal) -> Agreement | None:
        """Return how `value` agrees with this number, or None if it does not."""
        with localcontext(DECIMAL_CONTEXT):
            if not value.is_finite() or value * self.value < 0:
                return None
            excess, magnitude = abs(value) - abs(self.value), abs(self.value)
            slack = magnitude * EXACT_TOLERANCE
            if abs(excess) <= self.unit / 2 + slack:
                return Agreement.ROUNDED
            if 0 < excess < self.unit - slack:
                return Agreement.TRUNCATED
            return Agreement.CLOSE if self.unit and abs(excess) <= magnitude * CLOSE_TOLERANCE else None


def parse_typed_number(text: str) -> TypedNumber:
    """Parse a fraction, a decimal with a point or a comma, a percentage, or scientific notation."""
    # NFKC converts superscripts and full-width digits. An equation's value follows its last relation.
    normalized = unicodedata.normalize("NFKC", text[: MAX_TEXT_LENGTH + 1]).lower()
    normalized = re.split("[=≈]", "".join(normalized.split()))[-1].translate(str.maketrans("−–⁄", "--/"))
    if len(text) <= MAX_TEXT_LENGTH:
        if fraction := _FRACTION_PATTERN.fullmatch(normalized.replace(",", "")):
            return TypedNumber(Decimal(fraction[1]) / Decimal(fraction[2]), Decimal(0))
        if decimal := _DECIMAL_PATTERN.fullmatch(normalized.replace(",", ".")):
            mantissa, exponent, percent_sign = decimal.groups("0")
            value = Decimal(f"{mantissa}e{exponent}")
            is_exact = normalized in ("0", "1")  # As rounded values, these would match every probability.
            number = TypedNumber(value, Decimal(0 if is_exact else f"1e{value.as_tuple().exponent}"))
            return number.to_percentage() if percent_sign else number
    raise InputError(f"“{elide_right(text)}” is not a number such as 28/43, 0.651, 65.1 % or 6.9e-5")
