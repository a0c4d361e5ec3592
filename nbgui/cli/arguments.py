"""The argument parser. It imports no heavy library, so that `--help` is fast."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, RawDescriptionHelpFormatter, _ActionsContainer
from pathlib import Path

from nbgui import __version__
from nbgui.pipeline.model_specs import KIND_NAMES
from nbgui.pipeline.option_spec import OptionSpec
from nbgui.pipeline.option_types import BooleanType
from nbgui.pipeline.options import DecisionOptions, ReadOptions, TrainingOptions

COMMANDS = ("train", "evaluate", "predict")
HELP_EPILOG = """\
With no command, nbgui opens its window; FILE is data, a saved model or a project.

examples:
  nbgui
  nbgui train digits mnist_train.csv --test mnist_test.csv --out digits.nbgui
  nbgui train text mail/ --cost ham spam 10 --out spam.nbgui
  nbgui train table penguins.csv --label species --json
  nbgui evaluate spam.nbgui checked.xlsx --prior spam 0.01
  nbgui predict digits.nbgui photo.jpg
  echo "You won a prize!" | nbgui predict spam.nbgui -
"""


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        "nbgui",
        "nbgui [FILE]\n       nbgui {train,evaluate,predict} ...",
        "A naive Bayes workbench in which every prediction shows its calculation.",
        HELP_EPILOG,
        formatter_class=RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"nbgui {__version__}")
    commands = parser.add_subparsers(dest="command", prog="nbgui", required=True)
    train, evaluate, predict = (
        commands.add_parser(
            name, help=purpose, description=f"{purpose.capitalize()}. A COLUMN is a name or a number from 1."
        )
        for name, purpose in zip(
            COMMANDS, ("train and score a model", "score a saved model", "label new data, as CSV"), strict=True
        )
    )
    train.add_argument("kind", choices=KIND_NAMES)
    train.add_argument("data", nargs="+", metavar="DATA", help="files, or directories with one subdirectory per class")
    train.add_argument("--test", type=Path, metavar="DATA", help="rows to score on; by default, rows are held out")
    train.add_argument("--out", type=Path, metavar="MODEL", help="save the model, fitted on every training row")
    for spec in TrainingOptions.get_specs().values():
        for command in (train, evaluate, predict):
            _add_option(command, spec, is_hidden=command is not train)
    for command in (evaluate, predict):
        command.add_argument("saved", type=Path, metavar="MODEL", help="a file from train --out")
    evaluate.add_argument("data", type=Path, metavar="DATA", help="labelled data")
    predict.add_argument(
        "inputs",
        nargs="+",
        metavar="INPUT",
        help="files, directories or images; - is standard input (for text, one message per line)",
    )
    predict.add_argument("--out", type=Path, metavar="CSV", help="write here, not to standard output")
    output_group = predict.add_mutually_exclusive_group()
    output_group.add_argument("--probabilities", action="store_true", help="add a column p(CLASS) for each class")
    output_group.add_argument(
        "--per-number", action="store_true", help="digits: write a row for each number, with its page, row and column"
    )
    for command in (train, evaluate):
        command.add_argument(
            "--mistakes", type=Path, metavar="CSV", help="write the misclassified rows, most confident first"
        )
        command.add_argument("--report", type=Path, metavar="HTML", help="write a report with figures, as one file")
        command.add_argument("--json", action="store_true", help="print one JSON object")
    for command in (train, evaluate, predict):
        for spec in DecisionOptions.get_specs().values():
            _add_option(command, spec)
        read_group = command.add_argument_group("reading", "Each is inferred unless it is given.")
        for spec in ReadOptions.get_specs().values():
            _add_option(read_group, spec, is_hidden=spec.is_training_only and command is not train)
    return parser


def _add_option(parser: _ActionsContainer, spec: OptionSpec, is_hidden: bool = False) -> None:
    """Add the flag of `spec`. Its value is left as a string, for the spec to validate and convert.

    A hidden flag does not apply to the command. It is parsed so that `DataKind.parse_options` can give the reason.
    """
    arguments = spec.value_type.parser_arguments
    if isinstance(spec.value_type, BooleanType):
        arguments["action"] = BooleanOptionalAction
    if spec.metavar:
        arguments["metavar"] = spec.metavar
    scope = "" if spec.kinds == KIND_NAMES else f"{', '.join(spec.kinds)}: "
    parser.add_argument(spec.flag, dest=spec.name, help=SUPPRESS if is_hidden else scope + spec.help, **arguments)
