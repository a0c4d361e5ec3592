"""The `nbgui` command."""

import errno
import io
import os
import sys
from pathlib import Path

from nbgui.cli.arguments import COMMANDS, build_parser
from nbgui.errors import InputError
lazy from nbgui.cli.commands import run_evaluate_command, run_predict_command, run_train_command
lazy from nbgui.gui.launch import launch_gui


def main(argv: list[str]) -> int:
    try:
        if not argv or (len(argv) == 1 and argv[0] not in COMMANDS and not argv[0].startswith("-")):
            return launch_gui(Path(argv[0]) if argv else None)
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):  # The console's encoding may lack characters such as λ.
                stream.reconfigure(errors="backslashreplace")
        arguments = build_parser().parse_args(argv)
        commands = {"train": run_train_command, "evaluate": run_evaluate_command, "predict": run_predict_command}
        commands[arguments.command](arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except (InputError, OSError, MemoryError) as error:
        # The reader, such as `head`, closed the pipe. Windows reports that as EINVAL.
        if isinstance(error, OSError) and error.errno in (errno.EPIPE, errno.EINVAL) and not error.filename:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        print("nbgui:", "not enough memory for this data" if isinstance(error, MemoryError) else error, file=sys.stderr)
        return 2
    return 0
