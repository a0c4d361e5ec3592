"""A printable exercise: the training data, the task, the conventions and optionally its solution."""

import re
from collections.abc import Mapping

from nbgui.calculation.arithmetic import compute_solution
from nbgui.calculation.conventions import list_conventions
from nbgui.calculation.export import to_latex
from nbgui.calculation.notation import Calculation, Section, make_text_span
from nbgui.calculation.typesetting import build_calculation
from nbgui.formatting import to_single_line
from nbgui.pipeline.dataset import Dataset
from nbgui.pipeline.queries import Query
from nbgui.pipeline.training import TrainingRun

MAX_ROW_COUNT, MAX_COLUMN_COUNT = 200, 14
_CJK_PATTERN = re.compile("[\u2e80-\u9fff\uf900-\ufaff\uff00-\uffef]")


def _find_used_columns(dataset: Dataset) -> list[int]:
    names = dataset.get_sheet().column_names
    return [index for index, name in enumerate(names) if dataset.column_roles.get(name, "ignored") != "ignored"]


def supports_handout(run: TrainingRun) -> bool:
    if run.dataset is None or not run.dataset.column_roles:  # Images have no columns to print.
        return False
    return run.classifier.train_row_count <= MAX_ROW_COUNT and len(_find_used_columns(run.dataset)) <= MAX_COLUMN_COUNT


def get_default_title(run: TrainingRun) -> str:
    return f"Naive Bayes exercise: {to_single_line(run.inputs.source.name.split('.')[0])}"


def build_handout(
    run: TrainingRun, query: Query | None, features: object, title: str, has_solution: bool
) -> Calculation:
    """Build the handout of `run`, for which `supports_handout` must be true. `features` is the encoded `query`."""
    assert run.dataset is not None
    classifier, sheet, columns = run.classifier, run.dataset.get_sheet(), _find_used_columns(run.dataset)
    column_names = [sheet.column_names[index] for index in columns]
    rows = run.dataset.sample_rows(run.dataset.labeled_rows, classifier.train_row_count).tolist()
    table = [list(map(make_text_span, column_names))]
    table += [[make_text_span(sheet.get_cell(row, index)) for index in columns] for row in rows]
    explanation = classifier.explain(features)
    conventions = list_conventions(classifier, compute_solution(classifier, features, explanation))
    sections = [
        Section("Training data", table, is_table=True),
        Section("Task", [[make_text_span(_format_task(query, column_names))]]),
        Section("Conventions", [[make_text_span(sentence)] for sentence in conventions]),
        *(build_calculation(classifier, features, explanation).sections if has_solution else []),
    ]
    return Calculation(sections, title=to_single_line(title))


def _format_task(query: Query | None, column_names: list[str]) -> str:
    if isinstance(query, Mapping):
        query_text = ", ".join(f"{name} = {cell}" for name, cell in query.items() if cell and name in column_names)
    else:
        query_text = f"“{query}”"
    return f"Find the posterior probability of each class, and decide, for {query_text}."


def to_latex_document(handout: Calculation) -> str:
    """Return a complete document for XeLaTeX or LuaLaTeX, which accept Unicode; ctex supplies CJK fonts."""
    body = to_latex(handout)
    font_packages = r"\usepackage{iftex}\ifPDFTeX\else\usepackage{fontspec}\fi"
    if _CJK_PATTERN.search(body):
        font_packages = r"\usepackage[scheme=plain]{ctex}"
    return (
        "% !TeX program = xelatex\n\\documentclass[a4paper,fleqn]{article}\n\\usepackage[margin=2cm]{geometry}\n"
        f"\\usepackage{{amsmath,longtable}}\n{font_packages}\n\\allowdisplaybreaks\n\\setlength{{\\parindent}}{{0pt}}\n"
        f"\\begin{{document}}\n{body}\\end{{document}}\n"
    )
