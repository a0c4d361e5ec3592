"""Export of a calculation as plain text or LaTeX."""

import re
from itertools import groupby

from nbgui.calculation.notation import Calculation, Line, Section, Span, is_prose

_TEXT_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "λ": r"$\lambda$", "−": "$-$", "\u00a0": "~"}
    | {"`": r"\textasciigrave{}", '"': r"\textquotedbl{}", "¬": r"$\neg$", "·": r"$\cdot$"}
)
_MATH_SYMBOLS = str.maketrans(
    {"·": r"\cdot ", "≈": r"\approx ", "÷": r"\div ", "|": r"\mid ", "μ": r"\mu ", "σ": r"\sigma ", "Σ": r"\sum "}
    | {"−": "-", "²": "^2", "∞": r"\infty ", "…": r"\dots ", "∝": r"\propto ", "¬": r"\neg "}
    | {"₁": "_1", "ₙ": "_n", "ₖ": "_k", "ₛ": "_s"}
)
MAX_LINE_LENGTH = 75  # characters
MAX_REMARK_END = 95  # A remark after a formula moves to the next row if it would end beyond this character.


def format_line(line: Line, separator: str = "") -> str:
    def render_span(span: Span) -> str:
        parts = (f"({part})" if " " in part else part for part in (span.text, span.denominator))
        text = "/".join(parts) if span.denominator else span.text
        return text if span.exponent == 1 else f"({text})^{span.exponent}"

    return separator.join(map(render_span, line))


def to_plain_text(calculation: Calculation) -> str:
    paragraphs = [calculation.title] if calculation.title else []
    for section in calculation.sections:
        separator = "\t" if section.is_table else ""
        lines = ["  " + format_line(line, separator) for line in section.lines]
        paragraphs.append("\n".join([section.title, *lines]))
    return "\n\n".join(paragraphs) + "\n"


def _escape_latex(text: str) -> str:
    """Escape TeX's special characters, and separate repeated characters that it would join, such as "--"."""
    return re.sub(r"([-',])(?=\1)", r"\1{}", text.translate(_TEXT_ESCAPES))


def _render_latex_span(span: Span) -> str:
    def render_math(text: str) -> str:
        text = re.sub(r"e\+?(-?)0*(\d+)", r"\\times 10^{\1\2}", text)
        text = re.sub("  +", r"\\quad ", text)  # Math mode ignores spaces.
        return re.sub(r"\b(ln|exp)\b", r"\\\1", text).translate(_MATH_SYMBOLS)

    if span.is_text:
        return rf"\text{{{_escape_latex(span.text)}}}"
    body = render_math(span.text)
    if span.denominator:
        body = rf"\frac{{{body}}}{{{render_math(span.denominator)}}}"
    return body if span.exponent == 1 else rf"\left({body}\right)^{{{span.exponent}}}"


def _render_latex_line(line: Line) -> str:
    """Render `line` for an align* environment, breaking before an operator once it exceeds MAX_LINE_LENGTH."""
    rows, width = [""], 0
    for span in line:
        is_operator = span.text.startswith(" ") and not span.is_text
        is_long_remark = span.is_text and span.text.startswith(", ") and width + len(span.text) > MAX_REMARK_END
        if is_long_remark:
            rows[-1] += ","
            span = span._replace(text=span.text.removeprefix(", "))
        if is_long_remark or (is_operator and width > MAX_LINE_LENGTH):
            rows.append("")
            width = 0
        rows[-1] += _render_latex_span(span)
        width += max(len(span.text), len(span.denominator))
    return "& " + " \\\\\n& \\qquad ".join(rows)


def _render_latex_table(rows: list[Line]) -> str:
    widths = [max(len(span.text) for span in column) for column in zip(*rows, strict=True)]
    # A wide column becomes a wrapping paragraph column, with a width proportional to its content.
    column_spec = "".join(f"p{{{0.8 * width / sum(widths):.2f}\\linewidth}}" if width > 40 else "l" for width in widths)

    def render_cell(span: Span) -> str:
        return f"{{{_escape_latex(span.text)}}}" if span.is_text else f"${_render_latex_span(span)}$"

    header, *body = (" & ".join(map(render_cell, row)) + " \\\\\n" for row in rows)
    ruled_rows = "\\hline\n".join(["", header, "".join(body), ""])
    return f"\\begin{{longtable}}[l]{{{column_spec}}}\n{ruled_rows}\\end{{longtable}}\n"


def _render_latex_lines(lines: list[Line]) -> str:
    if is_prose(lines[0]):  # Paragraphs wrap; align* does not.
        return "".join(_escape_latex("".join(span.text for span in line)) + "\n\n" for line in lines)
    return "\\begin{align*}\n" + " \\\\\n".join(map(_render_latex_line, lines)) + "\n\\end{align*}\n"


def _render_latex_section(section: Section) -> str:
    if section.is_table:
        body = _render_latex_table(section.lines)
    else:
        body = "".join(_render_latex_lines(list(lines)) for _, lines in groupby(section.lines, is_prose))
    return f"\\subsection*{{{_escape_latex(section.title)}}}\n{body}"


def to_latex(calculation: Calculation) -> str:
    """Return a LaTeX fragment, which requires amsmath and, for tables, longtable."""
    heading = f"\\section*{{{_escape_latex(calculation.title)}}}\n" if calculation.title else ""
    return heading + "".join(map(_render_latex_section, calculation.sections))
