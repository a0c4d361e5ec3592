"""scripts/dev.py, run in a miniature clone with fake pip, apt and sudo executables."""

import ast
import os
import platform
import runpy
import shutil
import sys
import tomllib
import venv
from pathlib import Path
from types import SimpleNamespace

import pytest

from nbgui.gui.system_packages import TEST_PACKAGES, WINDOW_PACKAGES

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the fake executables are shell scripts")

ROOT = Path(__file__).parents[2]
PYPROJECT = """
project.optional-dependencies.test = ["pytest>=9"]
tool.hatch.build.targets.wheel.force-include = { resources = "assets", "data/sample.csv" = "assets/sample.csv" }
"""
FAKE_PIP = """
import os, pathlib, sys
if "install" in sys.argv:
    arguments = [argument for argument in sys.argv[2:] if not argument.startswith("--")]
    with open(os.environ["COMMAND_LOG"], "a") as log:
        print("pip", *arguments, file=log)
    pathlib.Path(__file__).with_name("numpy-2.dist-info").mkdir(exist_ok=True)
    sys.exit(int(os.environ.get("PIP_STATUS", 0)))
"""


class ProcessReplaced(Exception):
    """Raised in place of `os.execv`, with its command line."""


@pytest.fixture
def clone(tmp_path, write_file):
    for name in ("scripts/dev.py", "nbgui/gui/system_packages.py"):
        write_file((ROOT / name).read_bytes(), f"clone/{name}")
    for name in ("pyproject.toml", "resources/style.qss", "data/sample.csv"):
        write_file(PYPROJECT if name == "pyproject.toml" else "", f"clone/{name}")
    return tmp_path / "clone"


@pytest.fixture
def run_dev(clone, tmp_path, monkeypatch):
    """Return a function that runs the script, and returns its setup commands and the final command line."""
    log_path, create_real_venv = tmp_path / "commands.log", venv.create

    def create_venv(directory, **options):
        create_real_venv(directory, **options | {"with_pip": False})
        (next(directory.glob("lib/*/site-packages")) / "pip.py").write_text(FAKE_PIP)
        with log_path.open("a") as log:
            print("venv", file=log)

    def replace_process(_, command_line):
        raise ProcessReplaced(*command_line)

    def run_script(*arguments, root=clone):
        log_path.write_text("")
        monkeypatch.setattr(sys, "argv", ["dev.py", *arguments])
        with pytest.raises(ProcessReplaced) as replacement:
            runpy.run_path(str(root / "scripts/dev.py"), run_name="__main__")
        return SimpleNamespace(setup=log_path.read_text().splitlines(), command_line=replacement.value.args)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COMMAND_LOG", str(log_path))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setattr(venv, "create", create_venv)
    monkeypatch.setattr(os, "execv", replace_process)
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: {"ID": "fedora"})
    return run_script


@pytest.fixture
def fake_debian(run_dev, tmp_path, write_file, monkeypatch):
    """Return a function that simulates a Debian derivative on which `dpkg-query` prints the given lines."""

    def write_executable(name, body):
        write_file(f"#!/bin/sh\n{body}\n", f"bin/{name}").chmod(0o755)

    def configure_system(status_lines, user_id=0, has_sudo=True):
        write_executable("dpkg-query", "\n".join(f"echo '{line}'" for line in status_lines))
        write_executable("apt-get", 'echo apt-get "$@" >> "$COMMAND_LOG"')
        if has_sudo:
            write_executable("sudo", 'echo sudo >> "$COMMAND_LOG"; "$@"')
        (tmp_path / "bin/env").symlink_to(shutil.which("env"))
        monkeypatch.setenv("PATH", str(tmp_path / "bin"))
        monkeypatch.setattr(os, "geteuid", lambda: user_id)
        monkeypatch.setattr(platform, "freedesktop_os_release", lambda: {"ID": "mint", "ID_LIKE": "ubuntu debian"})

    return configure_system


def list_status_lines(packages, without=None):
    return [f"{'config-files' if package == without else 'installed'} {package} " for package in packages]


def test_script_parses_as_python_3_6():
    assert ast.parse((ROOT / "scripts/dev.py").read_text("utf-8"), feature_version=(3, 6)).body


def test_old_python_is_rejected_with_required_version(run_dev, monkeypatch):
    required = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["requires-python"]
    monkeypatch.setattr(sys, "version_info", (3, 14, 0))
    with pytest.raises(SystemExit, match=f"needs Python {required.removeprefix('>=')} or later"):
        run_dev("run")


def test_unknown_command_is_rejected(run_dev):
    with pytest.raises(SystemExit, match="must be run or test, got 'start'"):
        run_dev("start")


def test_first_run_creates_venv_and_installs_project(run_dev, clone):
    assert run_dev("run").setup == ["venv", f"pip {clone}"]


def test_run_forwards_arguments_in_working_directory(run_dev, tmp_path):
    assert run_dev("run", "my file.csv", "--help").command_line[-3:] == ("nbgui", "my file.csv", "--help")
    assert Path.cwd() == tmp_path


def test_test_starts_parallel_pytest_in_root(run_dev, clone):
    assert run_dev("test", "-x").command_line[-5:] == ("pytest", "-q", "--numprocesses=auto", "--dist=worksteal", "-x")
    assert Path.cwd() == clone


def test_bytecode_caching_is_enabled(run_dev):
    run_dev("test")
    assert "PYTHONDONTWRITEBYTECODE" not in os.environ


def test_nothing_is_installed_twice(run_dev):
    run_dev("run")
    assert [run_dev(command).setup for command in ("run", "test", "run", "test")] == [[], ["pip pytest>=9"], [], []]


@pytest.mark.parametrize("name", ["pyproject.toml", "resources/style.qss", "resources/new.svg", "data/sample.csv"])
def test_change_to_copied_file_reinstalls_project(run_dev, clone, name):
    run_dev("run")
    with (clone / name).open("a") as file:
        file.write("# changed")
    assert run_dev("run").setup == [f"pip {clone}"]


def test_uninstalled_distribution_is_reinstalled(run_dev, clone):
    run_dev("run")
    next(clone.glob(".venv/lib/*/site-packages/*.dist-info")).rmdir()
    assert run_dev("run").setup == [f"pip {clone}"]


def test_failed_installation_is_retried(run_dev, clone, monkeypatch):
    monkeypatch.setenv("PIP_STATUS", "1")
    with pytest.raises(SystemExit, match="pip failed"):
        run_dev("run")
    monkeypatch.delenv("PIP_STATUS")
    assert run_dev("run").setup == [f"pip {clone}"]


def test_venv_without_pip_is_recreated(run_dev, clone):
    venv.EnvBuilder(symlinks=True).create(clone / ".venv")
    assert run_dev("run").setup == ["venv", f"pip {clone}"]


def test_venv_without_interpreter_is_recreated(run_dev, clone):
    run_dev("run")
    (clone / ".venv/bin/python").unlink()
    assert run_dev("run").setup == ["venv", f"pip {clone}"]


def test_venv_of_moved_clone_is_recreated(run_dev, clone):
    run_dev("run")
    moved_clone = clone.rename(clone.with_name("moved"))
    assert run_dev("run", root=moved_clone).setup == ["venv", f"pip {moved_clone}"]


@pytest.mark.parametrize(("user_id", "sudo_count"), [(0, 0), (1000, 2)])
def test_only_missing_system_package_is_installed(run_dev, fake_debian, user_id, sudo_count):
    fake_debian(list_status_lines(WINDOW_PACKAGES, without="libxcb-cursor0"), user_id)
    setup = run_dev("run").setup
    assert "apt-get -qq install --no-install-recommends libxcb-cursor0" in setup
    assert setup.count("sudo") == sudo_count


def test_provided_package_counts_as_installed(run_dev, fake_debian):
    provider = "installed libglib2.0-0t64 libglib2.0-0 (= 2.80.0)"
    fake_debian([*list_status_lines(TEST_PACKAGES, without="libglib2.0-0"), provider])
    assert run_dev("test").setup[0] == "venv"


def test_missing_sudo_prints_apt_command_and_continues(run_dev, fake_debian, capfd):
    fake_debian(list_status_lines(WINDOW_PACKAGES, without="libegl1"), user_id=1000, has_sudo=False)
    assert run_dev("run").command_line[-1] == "nbgui"
    assert "apt install libegl1\n" in capfd.readouterr().err
