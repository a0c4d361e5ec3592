import re

import pytest

from nbgui.gui.common.widgets.handout_export import save_handout


@pytest.fixture
def initial_kind():
    return "table"


@pytest.mark.parametrize("has_solution", [False, True])
def test_handout_contains_the_data_the_query_and_optionally_the_solution(driver, tmp_path, has_solution):
    tab = driver.open_sample("Watermelons (Zhou Zhihua)")
    for suffix in ("tex", "pdf"):
        driver.dialog_responses += ["Sheet 3", tmp_path / f"handout.{suffix}"]
        save_handout(tab, tab.controller.query_result, has_solution, suffix)
    latex = (tmp_path / "handout.tex").read_text("utf-8")
    assert re.search(
        r"\\documentclass.*ctex.*Sheet 3.*longtable.*0\.719.*色泽 = 青绿.*\\end\{document\}", latex, re.DOTALL
    )
    assert ("0.05238" in latex) == has_solution
    pages = re.findall(rb"/Type /Page\b", (tmp_path / "handout.pdf").read_bytes())
    assert (len(pages) > 1) == has_solution


def test_pdf_has_the_title_of_the_user(driver, tmp_path):
    driver.dialog_responses += ["Homework 2", tmp_path / "handout.pdf"]
    save_handout(driver.tab, driver.tab.controller.query_result, False, "pdf")
    assert "Homework 2".encode("utf-16-be") in (tmp_path / "handout.pdf").read_bytes()


def test_cancelling_the_title_prompt_saves_nothing(driver, tmp_path):
    driver.dialog_responses += [None]
    save_handout(driver.tab, driver.tab.controller.query_result, False, "pdf")
    assert not list(tmp_path.glob("*.pdf"))
