"""The gain from each workaround in nbgui.process."""

from statistics import median

from benchmarks.harness import get_input_paths, measure_process

ROUND_COUNT = 5
WORKAROUNDS = ("block_pandas_import", "raise_mmap_threshold")
JOBS = (("digits", "mnist", "textbook"), ("text", "mails", "auto"), ("table", "thousand", "auto"))


def _measure_without(workaround, arguments):
    """Measure nbgui's command line with the function named `workaround` disabled, or with none if it is None."""
    patch = f"nbgui.process.{workaround} = lambda: None" if workaround else ""
    return measure_process("-c", f"import nbgui.process, nbgui.__main__\n{patch}\nnbgui.__main__.run()", *arguments)


def benchmark_workarounds(scratch_directory, corpora_directory):
    """Report median CPU time and page faults over interleaved rounds, which other load on the machine affects least."""
    yield "Job", "With both", *(f"Without `{workaround}`" for workaround in WORKAROUNDS)
    for kind, input_name, model_name in JOBS:
        train_path, test_path = get_input_paths(scratch_directory, input_name)
        arguments = "train", kind, train_path, "--test", test_path, "--model", model_name
        rounds = [[_measure_without(name, arguments) for name in (None, *WORKAROUNDS)] for _ in range(ROUND_COUNT)]
        cells = []
        for measurements in zip(*rounds, strict=True):
            seconds, faults = (median(item[key] for item in measurements) for key in ("cpu_seconds", "page_faults"))
            cells.append(f"{seconds:.2f} s, {faults:,} faults")
        yield f"{kind}, `{model_name}`, {input_name}", *cells


PARTS = {"workarounds": benchmark_workarounds}
