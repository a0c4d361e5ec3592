from dataclasses import replace

import numpy as np

from nbgui.bayes.bins import UNSEEN_CODE
from nbgui.io.sheet import Sheet
from nbgui.kinds.table.columns import Column
from nbgui.kinds.table.numbers import NumberFormat


def test_declared_values_are_distinct_categories():
    cells = ["low", "LOW", "NA", "1", "1.0"]
    sheet = replace(Sheet.from_columns(["x"], [[*cells, ""]]), declared_values={"x": cells})
    column, codes = Column.fit_transform(sheet, 0, "categorical", NumberFormat())
    assert [column.format_cell(codes, row) for row in range(6)] == [*cells, ""]
    assert column.encode(sheet, 0, NumberFormat()).tolist() == codes.tolist()


def test_value_absent_from_a_fold_is_unseen():
    codes = Column("x", 0, ("low",)).remap_codes(Column("x", 0, ("LOW", "low")), np.array([0, 1]))
    assert codes.tolist() == [UNSEEN_CODE, 0]
