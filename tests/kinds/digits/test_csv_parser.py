import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from samples import format_csv

from nbgui.kinds.digits.csv_parser import parse_general_block, parse_uint8_block

UINT8_ROWS = st.lists(st.lists(st.integers(0, 255), min_size=4, max_size=4), min_size=1, max_size=5)


@given(UINT8_ROWS)
def test_uint8_parser_parses_valid_rows(rows):
    assert parse_uint8_block(format_csv(rows).encode(), ",", 4).tolist() == rows


@given(UINT8_ROWS, st.data())
def test_uint8_parser_matches_general_parser_or_returns_none(rows, data):
    block = format_csv(rows).encode()
    for _ in range(20):
        index = data.draw(st.integers(0, len(block) - 1))
        replacement = data.draw(st.text("0123456789,\n -.e", max_size=2)).encode()
        mutated = block[:index] + replacement + (block[index + 1 :] or b"\n")
        if (values := parse_uint8_block(mutated, ",", 4)) is not None:
            assert np.array_equal(values, parse_general_block(mutated, ",", 4, [])[0])
