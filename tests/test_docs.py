import ast
import io
import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
PAGES = {path: path.read_text("utf-8") for path in [README, *sorted(ROOT.glob("docs/*.md"))]}


def collect_examples(language):
    """Return one test parameter per page: its code blocks in `language`, concatenated."""
    blocks_by_page = {path: re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL) for path, text in PAGES.items()}
    return [pytest.param("".join(blocks), id=path.name) for path, blocks in blocks_by_page.items() if blocks]


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    """Change to a temporary directory with a copy of data/, which the examples read."""
    shutil.copytree(ROOT / "data", tmp_path / "data", copy_function=shutil.copyfile)
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("working_directory", "two_fold_validation")
@pytest.mark.parametrize("example", collect_examples("sh"))
def test_shell_examples_succeed(example, run_cli, monkeypatch):
    for line in example.splitlines():
        arguments = shlex.split(line)
        if arguments[0] == "echo":
            _, stdin_text, _, *arguments = arguments
            monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin_text.encode())))
        status, _, stderr = run_cli(*arguments[1:])
        assert (arguments[0], status) == ("nbgui", 0), stderr


@pytest.mark.usefixtures("working_directory")
@pytest.mark.parametrize("example", collect_examples("python"))
def test_python_examples_run_as_notebook_cells(example):
    """The examples contain assertions, and the value of a bare expression must render as HTML."""
    namespace = {}
    for statement in ast.parse(example).body:
        if not isinstance(statement, ast.Expr):
            exec(ast.unparse(statement), namespace)
        elif (value := eval(ast.unparse(statement), namespace)) is not None:
            assert "<table>" in value._repr_html_()


def test_link_targets_exist():
    targets = [path.parent / link for path, text in PAGES.items() for link in re.findall(r"\]\(([^)#]+)", text)]
    assert [target for target in targets if not target.exists()] == []


def test_readme_opens_with_run_and_test_commands():
    commands = re.findall(r"^    (\S.*)", PAGES[README], re.MULTILINE)
    assert commands[:2] == ["python3 scripts/dev.py run", "python3 scripts/dev.py test"]


def test_ci_runs_readme_test_command():
    assert "python3 scripts/dev.py test" in (ROOT / ".ci/run").read_text().splitlines()
