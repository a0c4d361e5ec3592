"""Install whatever is missing into .venv, then start nbgui or its tests.

usage: python3 scripts/dev.py run [ARGS]     start nbgui with ARGS
       python3 scripts/dev.py test [ARGS]    run pytest with ARGS, in the repository's root

On Windows, write py in place of python3.
"""

# Older interpreters must reach the version check, so this file uses only the syntax and imports of Python 3.6.
import hashlib
import json
import os
import platform
import re
import runpy
import shutil
import signal
import subprocess
import sys
import sysconfig
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

MIN_PYTHON_VERSION = (3, 15)
ROOT = Path(__file__).resolve().parents[1]
VENV_DIRECTORY = ROOT / ".venv"
VENV_PYTHON = VENV_DIRECTORY / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STATE_PATH = VENV_DIRECTORY / "nbgui-install.json"


def log_message(message: str) -> None:
    print(f"dev.py: {message}", file=sys.stderr, flush=True)


def run_setup_command(*arguments: "str | Path") -> bool:
    """Return whether the command succeeded. Standard input and output are left for nbgui, which may be in a pipe."""
    return subprocess.run(arguments, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode == 0


def check_python_version() -> None:
    if sys.version_info < MIN_PYTHON_VERSION:
        required = ".".join(map(str, MIN_PYTHON_VERSION))
        launcher = f"py -{required}" if os.name == "nt" else f"python{required}"
        sys.exit(
            f"dev.py: nbgui needs Python {required} or later, but this is Python {platform.python_version()}. "
            f"Install it from python.org if necessary, and start this script with {launcher}."
        )


def is_debian_based() -> bool:
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return False
    return not {"debian", "ubuntu"}.isdisjoint([release["ID"], *release.get("ID_LIKE", "").split()])


def find_missing_system_packages(packages: "list[str]") -> "list[str]":
    # `Provides` covers renamed packages: on Ubuntu 24.04, libglib2.0-0t64 provides libglib2.0-0.
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status} ${Package} ${Provides}\n"]
    lines = subprocess.check_output(query, text=True).splitlines()
    installed = {name for line in lines if line.startswith("installed ") for name in re.split("[ ,]", line)}
    return [package for package in packages if package not in installed]


def install_system_packages(command: str) -> None:
    """Install the Debian packages that `command` needs. A failure only warns: nbgui's command line needs no Qt."""
    package_lists = runpy.run_path(str(ROOT / "nbgui/gui/system_packages.py"))
    packages = list(package_lists["TEST_PACKAGES" if command == "test" else "WINDOW_PACKAGES"])
    if not find_spec("ensurepip"):  # Debian ships it separately from the interpreter.
        packages.append(f"python{sysconfig.get_python_version()}-venv")
    missing = find_missing_system_packages(packages)
    if not missing:
        return
    log_message(f"installing missing system packages: {' '.join(missing)}")
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    apt_get = [*sudo, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    # An unreachable third-party source fails the update but not the installation, so only the latter counts.
    if shutil.which(apt_get[0]):
        run_setup_command(*apt_get, "update")
        if run_setup_command(*apt_get, "install", "--no-install-recommends", *missing):
            return
    log_message(f"could not install them. As root, run: apt install {' '.join(missing)}")


def is_venv_usable(check_pip: bool) -> bool:
    """Return whether .venv's interpreter starts, is recent enough and, if `check_pip`, can load pip."""
    program = f"import sys; assert sys.version_info >= {MIN_PYTHON_VERSION} and sys.prefix != sys.base_prefix"
    probes = [["-c", program], ["-m", "pip", "--version"]] if check_pip else [["-c", program]]
    try:
        return all(subprocess.run([VENV_PYTHON, "-I", *probe], capture_output=True).returncode == 0 for probe in probes)
    except OSError:
        return False


def create_venv() -> None:
    import venv

    log_message(f"creating {VENV_DIRECTORY}")
    venv.create(VENV_DIRECTORY, clear=True, symlinks=os.name != "nt", with_pip=True)


def list_distributions() -> "list[str]":
    """Return the names of the `.dist-info` directories in .venv."""
    patterns = ("Lib/site-packages/*.dist-info", "lib*/python*/site-packages/*.dist-info")
    return sorted({path.name for pattern in patterns for path in VENV_DIRECTORY.glob(pattern)})


def compute_fingerprint(pyproject: dict) -> str:
    """Hash pyproject.toml and the files of resources/ and data/ that even an editable installation copies."""
    digest = hashlib.sha256()
    for name in ["pyproject.toml", *pyproject["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]]:
        for path in [ROOT / name, *sorted((ROOT / name).rglob("*"))]:
            if path.is_file():
                digest.update(os.fsencode(path.relative_to(ROOT)) + path.read_bytes())
    return digest.hexdigest()


def read_state() -> dict:
    """Return the record of the last successful installation, or {} if there is none."""
    with suppress(OSError, ValueError):
        return json.loads(STATE_PATH.read_bytes())
    return {}


def find_missing_requirements(state: dict, fingerprint: str, requirements: "list[str]") -> "list[str]":
    """Return pip's arguments for whichever of the project and `requirements` is not installed according to `state`."""
    project = [] if state.get("fingerprint") == fingerprint else ["--editable", str(ROOT)]
    return project + [requirement for requirement in requirements if requirement not in state.get("requirements", [])]


def install_python_packages(command: str) -> None:
    import tomllib

    pyproject = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    requirements = pyproject["project"]["optional-dependencies"]["test"] if command == "test" else []
    fingerprint, state = compute_fingerprint(pyproject), read_state()
    has_moved = state.get("root", str(ROOT)) != str(ROOT)  # A virtual environment holds absolute paths.
    if not set(state.get("distributions", [])).issubset(list_distributions()):
        state = {}
    if has_moved or not is_venv_usable(check_pip=bool(find_missing_requirements(state, fingerprint, requirements))):
        create_venv()
        state = {}
    missing = find_missing_requirements(state, fingerprint, requirements)
    if not missing:
        return
    log_message("installing Python packages, which can take a few minutes")
    STATE_PATH.unlink(missing_ok=True)  # An interrupted installation must not pass for a complete one.
    if not run_setup_command(VENV_PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *missing):
        sys.exit("dev.py: pip failed, for the reason above. Run this command again to retry.")
    state = {
        "root": str(ROOT),
        "fingerprint": fingerprint,
        "requirements": sorted({*state.get("requirements", []), *requirements}),
        "distributions": list_distributions(),
    }
    STATE_PATH.write_text(json.dumps(state, indent=2))


def execute_module(*arguments: str) -> None:
    """Replace this process with `python -m ARGUMENTS` in .venv."""
    # -P keeps the working directory's files from shadowing libraries.
    command_line = [str(VENV_PYTHON), "-P", "-m", *arguments]
    if os.name != "nt":
        os.execv(VENV_PYTHON, command_line)
    # On Windows, execv returns to the shell at once and loses the exit status. Ctrl+C reaches the child directly.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command_line))


def main(arguments: "list[str]") -> None:
    check_python_version()
    command, *forwarded_arguments = arguments or [""]
    if command in ("-h", "--help"):
        print(__doc__)
        return
    if command not in ("run", "test"):
        sys.exit(f"dev.py: the command must be run or test, got {command!r}\n\n{__doc__}")
    # Without cached bytecode, every process and test worker imports two to four times as slowly.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    try:
        if is_debian_based():
            install_system_packages(command)
        install_python_packages(command)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"dev.py: setup failed: {error}")
    except KeyboardInterrupt:
        sys.exit("dev.py: setup was interrupted. Run this command again to resume.")
    if command == "run":
        execute_module("nbgui", *forwarded_arguments)
    else:
        os.chdir(ROOT)
        execute_module("pytest", "-q", "--numprocesses=auto", "--dist=worksteal", *forwarded_arguments)


if __name__ == "__main__":
    main(sys.argv[1:])
