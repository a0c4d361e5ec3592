"""Measure jobs in subprocesses, so that this process adds nothing to their memory, and format the measurements."""

import json
import os
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

REPEAT_COUNT = 3
MAX_REPEATED_SECONDS = 10  # A slower job runs once.


def measure_process(*arguments):
    """Run Python with `arguments`. Return its resource usage, merged with the first JSON object that it prints."""
    with TemporaryDirectory() as config_directory:
        environment = os.environ | {"XDG_CONFIG_HOME": config_directory}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        start = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment
        )
        output = child.stdout.read().decode()
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
    assert not status, output
    return {
        "seconds": seconds,
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "page_faults": usage.ru_minflt,
        "peak_mb": usage.ru_maxrss / 1024,
    } | next((json.loads(line) for line in output.splitlines() if line.startswith("{")), {})


def _measure_fastest(arguments, repeat_count):
    measurements = [measure_process(*arguments)]
    if measurements[0]["seconds"] < MAX_REPEATED_SECONDS:
        measurements += [measure_process(*arguments) for _ in range(repeat_count - 1)]
    return min(measurements, key=lambda measurement: measurement.get("call_seconds", 0) + measurement["seconds"])


def measure_function(target, *arguments, call_count=1, repeat_count=1):
    """Measure `target`, a "module:function" of this package that takes strings and returns a dict."""
    return _measure_fastest(["-m", "benchmarks.run", call_count, target, *arguments], repeat_count)


def measure_command(*arguments):
    """Measure nbgui's command line."""
    return _measure_fastest(["-m", "nbgui", *arguments], REPEAT_COUNT)


def measure_train_command(kind, paths, options=()):
    """Measure `nbgui train` on `paths`, a training and a test file. Each of `options` is "name=value"."""
    flags = [f"--{option}".replace("smooth_prior=off", "no-smooth-prior") for option in options]
    return measure_command("train", kind, paths[0], "--test", paths[1], "--json", *flags)


def get_input_paths(scratch_directory, name):
    return scratch_directory / f"{name}_train", scratch_directory / f"{name}_test"


def iter_corpus_splits(corpora_directory, pattern):
    """Yield the name and the (training, test) paths of each corpus whose relative path starts with `pattern`."""
    for path in sorted(corpora_directory.glob(f"{pattern}_train.csv.gz")) if corpora_directory else ():
        name = path.name.removesuffix("_train.csv.gz")
        yield name, (path, path.with_name(f"{name}_test.csv.gz"))


def format_speedup(measurement, peer_measurement, key="seconds"):
    seconds, peer_seconds = measurement[key], peer_measurement[key]
    return f"{seconds:.2f} s / {peer_seconds:.2f} s = **{peer_seconds / seconds:.1f}×**"


def format_memory_and_correct(measurement, peer_measurement):
    return [f"{measurement[key]:,.0f} / {peer_measurement[key]:,.0f}" for key in ("peak_mb", "correct")]
