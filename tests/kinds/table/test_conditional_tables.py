import pytest
from samples import LI_HANG_PATH

import nbgui
from nbgui.kinds.table.conditional_tables import build_conditional_tables


@pytest.mark.parametrize(
    ("options", "expected"), [({}, [("7", "17"), ("10", "17")]), ({"priors": {1: 0.25}}, [("3", "4"), ("1", "4")])]
)
def test_prior_row_shows_the_prior_in_effect(options, expected):
    classifier = nbgui.train("table", LI_HANG_PATH, **options).classifier
    _, *priors = build_conditional_tables(classifier).sections[0].lines[1]
    assert [(span.text, span.denominator) for span in priors] == expected
