from decimal import Decimal

import pytest

from nbgui.errors import InputError
from nbgui.session.typed_number import Agreement, parse_typed_number


@pytest.mark.parametrize(
    ("text", "value", "unit"),
    [
        ("3 / 4", "0.75", "0"),
        ("3/30,000", "0.0001", "0"),
        (".050", "0.05", "0.001"),
        ("0,65", "0.65", "0.01"),
        ("65.1\u00a0%", "0.651", "0.001"),
        ("６５％", "0.65", "0.01"),
        ("6.9E-5", "0.000069", "0.000001"),
        ("6.858×10⁻⁵", "0.00006858", "0.00000001"),
        ("6.9 * 10^(-5)", "0.000069", "0.000001"),
        ("P(y) ≈ −8.11", "-8.11", "0.01"),
        ("1", "1", "0"),
    ],
)
def test_notation_gives_the_value_and_the_unit_of_its_last_digit(text, value, unit):
    assert parse_typed_number(text)[:2] == (Decimal(value), Decimal(unit))


@pytest.mark.parametrize("text", ["", "yes", "1/0", "0.5.1", "nan", "1e999999999", "1" * 200])
def test_invalid_number_raises_an_error_with_examples(text):
    with pytest.raises(InputError, match="28/43"):
        parse_typed_number(text)


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("0.65", "0.6549", Agreement.ROUNDED),
        ("0.65", "0.6451", Agreement.ROUNDED),
        ("0.65", "0.659", Agreement.TRUNCATED),
        ("-8.1", "-8.19", Agreement.TRUNCATED),
        ("0.650", "0.659", Agreement.CLOSE),
        ("0.65", "0.7", None),
        ("13/20", "0.6501", None),
        ("0.1", "-0.1", None),
    ],
)
def test_value_is_compared_at_the_typed_precision(text, value, expected):
    assert parse_typed_number(text).compare_value(Decimal(value)) is expected
