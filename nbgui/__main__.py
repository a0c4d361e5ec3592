"""The entry point of `nbgui`, `nbgui-window` and `python -m nbgui`."""

import sys

from nbgui.cli import main
from nbgui.process import configure_process


def run() -> None:
    configure_process()
    sys.exit(main(sys.argv[1:]))


if __name__ == "__main__":
    run()
