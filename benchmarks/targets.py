"""The performance targets that are hardest to meet, each with its measured value."""

from benchmarks.harness import measure_command, measure_function
from benchmarks.speed import measure_prediction, measure_training, measure_window


def _format_lower_bound(title, value, target):
    return title, f"{value:.1f}×", f"at least {target}×", "yes" if value >= target else "**no**"


def _format_upper_bound(title, value, target, unit="×"):
    precision = 1 if unit == "×" else 0
    return title, f"{value:.{precision}f}{unit}", f"at most {target}{unit}", "yes" if value <= target else "**no**"


def _check_speedups(scratch_directory, corpora_directory):
    cold, peer_cold, *_ = measure_training(scratch_directory, "`textbook`, MNIST")
    yield _format_lower_bound("`textbook`, MNIST, whole process", peer_cold["seconds"] / cold["seconds"], 6)
    titles = "1,000 digits", "`bag`, 1,600 mails", "table, 1,000 rows"
    jobs = {title: measure_training(scratch_directory, title) for title in titles}
    if corpora_directory:
        jobs["`auto` labelling tweets"] = measure_prediction(scratch_directory, "text", "tweets", "auto", "unigrams")
    for title, (*_, warm, peer_warm) in jobs.items():
        yield _format_lower_bound(f"Inside Python: {title}", peer_warm["call_seconds"] / warm["call_seconds"], 2)


def _check_wide_tables(scratch_directory):
    for model_name in ("auto", "textbook"):
        narrow, wide = (
            measure_function("tables:measure_wide_table", scratch_directory, model_name, column_count)
            for column_count in (2000, 20_000)
        )
        ratio, query_ms = wide["predict_seconds"] / narrow["predict_seconds"], 1000 * narrow["query_seconds"]
        yield _format_upper_bound(f"`{model_name}` predicting with 20,000 columns, against 2,000", ratio, 12)
        yield _format_upper_bound(f"`{model_name}`, a changed query with 2,000 columns", query_ms, 50, " ms")


def _check_many_classes(scratch_directory):
    measure_function("inputs:write_many_classes", path := scratch_directory / "many_classes")
    auto, bag = (measure_command("train", "text", path, "--json", "--model", name) for name in ("auto", "bag"))
    for metric, key, target in (("time", "seconds", 10), ("memory", "peak_mb", 2)):
        title = f"Text `auto` against `bag`, 2,000 classes and 20,000 rows: {metric}"
        yield _format_upper_bound(title, auto[key] / bag[key], target)


def benchmark_targets(scratch_directory, corpora_directory):
    yield "Job", "Measured", "Target", "Met"
    yield from _check_speedups(scratch_directory, corpora_directory)
    pause_ms = max(measurement["pause_ms"] for measurement in measure_window(scratch_directory).values())
    yield _format_upper_bound("Longest pause of the window", pause_ms, 50, " ms")
    yield from _check_wide_tables(scratch_directory)
    yield from _check_many_classes(scratch_directory)


PARTS = {"targets": benchmark_targets}
