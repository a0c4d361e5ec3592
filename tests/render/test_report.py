import html
import re

import pytest
from samples import format_csv

from nbgui.cli import main

LABEL = "<b>&\x1b"


@pytest.fixture(scope="module")
def report(tmp_path_factory, qapp):
    """A report whose last data row has the wrong label."""
    directory = tmp_path_factory.mktemp("report")
    rows = [("label", "text"), *[(LABEL, "win cash now"), ("ham", "see you at lunch")] * 6, ("ham", "<i>win cash now")]
    (directory / "a&b.csv").write_text(format_csv(rows), "utf-8")
    main(["train", "text", str(directory / "a&b.csv"), "--model", "bag", "--report", str(directory / "report.html")])
    return (directory / "report.html").read_text("utf-8")


def test_markup_is_escaped(report):
    assert "<h1>Naive Bayes on a&amp;b.csv</h1>" in report
    assert "<td>&lt;b&gt;&amp;" in report
    assert not re.search("<b>|<i>", report)


def test_control_characters_are_replaced_by_symbols(report):
    assert "\x1b" not in report
    assert "\N{SYMBOL FOR ESCAPE}" in report


def test_mislabeled_row_is_listed_with_its_number_and_text(report):
    section = report.partition("The worst misclassifications")[2]
    rows = [re.findall("<td>(.*?)</td>", row) for row in re.findall("<tr>.*?</tr>", section)]
    listed = [(cells[0], cells[1], html.unescape(cells[-1])) for cells in rows if cells]
    assert ("13", "ham", "<i>win cash now") in listed


def test_user_prior_is_listed(write_file, tmp_path, qapp):
    path = write_file(format_csv([("label", "text"), *[("spam", "win cash"), ("ham", "see you")] * 6]))
    main(["train", "text", str(path), "--model", "bag", "--prior", "spam", "1%", "--report", str(tmp_path / "a.html")])
    assert "<td>spam</td><td>0.01</td>" in (tmp_path / "a.html").read_text("utf-8")
