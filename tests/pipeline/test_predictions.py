import csv
import io

import numpy as np
from samples import generate_spam_csv

import nbgui


def test_probability_columns_are_written_last(run_cli, write_file, tmp_path):
    run_cli("train", "text", data := write_file(generate_spam_csv(30)), "--out", tmp_path / "model")
    header, *rows = csv.reader(io.StringIO(run_cli("predict", tmp_path / "model", data, "--probabilities")[1]))
    assert header[-3:] == ["words", "p(ham)", "p(spam)"]
    written = np.array([row[-2:] for row in rows], float)
    np.testing.assert_allclose(written, nbgui.load(tmp_path / "model").predict_proba(data), atol=1e-6)
