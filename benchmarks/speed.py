"""The time and memory of training, prediction and the window, each compared with a peer."""

from functools import cache, partial

from benchmarks.harness import (
    MAX_REPEATED_SECONDS,
    REPEAT_COUNT,
    format_memory_and_correct,
    format_speedup,
    get_input_paths,
    measure_command,
    measure_function,
    measure_train_command,
)

TEXTBOOK, BAG, UNSMOOTHED_TEXTBOOK = ["model=textbook"], ["model=bag"], ["model=textbook", "smooth_prior=off"]
# By title: the kind, the input's name, the options and the peer.
TRAINING_JOBS = {
    "`textbook`, MNIST": ("digits", "mnist", TEXTBOOK, "bernoulli"),
    "with a header and CRLF": ("digits", "header", TEXTBOOK, "bernoulli"),
    "with the label last": ("digits", "last", TEXTBOOK, "bernoulli"),
    "gzipped": ("digits", "gzipped", TEXTBOOK, "bernoulli"),
    "1,000 digits": ("digits", "few", UNSMOOTHED_TEXTBOOK, "bernoulli"),
    "`styles`, MNIST": ("digits", "mnist", [], "network"),
    "`bag`, newsgroups": ("text", "newsgroups", BAG, "unigrams"),
    "with word pairs": ("text", "newsgroups", [*BAG, "ngrams=2"], "bigrams"),
    "`bag`, tweets": ("text", "tweets", BAG, "unigrams"),
    "`bag`, 1,600 mails": ("text", "mails", BAG, "unigrams"),
    "`auto`, 1,600 mails": ("text", "mails", [], "grid_search"),
    "table, a million rows by 20": ("table", "million", UNSMOOTHED_TEXTBOOK, "categorical"),
    "table, 1,000 rows": ("table", "thousand", UNSMOOTHED_TEXTBOOK, "categorical"),
}
WINDOW_INPUTS = {"Digits": ["mnist"], "Text": ["mails", "newsgroups"], "Table": ["thousand", "million"]}

measure_cold = partial(measure_function, repeat_count=REPEAT_COUNT)
measure_warm = partial(measure_cold, call_count=2)  # The first call does the imports.


# These measurements are cached, since the table of targets reuses them.
@cache
def measure_training(scratch_directory, title):
    """Return the measurements of nbgui and its peer as whole processes, then of both as warm calls."""
    kind, input_name, options, peer = TRAINING_JOBS[title]
    paths = get_input_paths(scratch_directory, input_name)
    cold, peer_cold = measure_train_command(kind, paths, options), measure_cold("peers:train_model", peer, *paths)
    warm = measure_warm("inputs:train_model", kind, *paths, *options)
    is_peer_slow = peer_cold["seconds"] > MAX_REPEATED_SECONDS
    peer_warm = peer_cold if is_peer_slow else measure_warm("peers:train_model", peer, *paths)
    # The text peers tokenize differently, and the network is a different model.
    tolerance = 0 if peer in ("bernoulli", "categorical") else 0.03 * cold["test_rows"]
    assert abs(cold["correct"] - peer_cold["correct"]) <= tolerance, (title, cold["correct"], peer_cold["correct"])
    assert cold["correct"] == warm["correct"]
    return cold, peer_cold, warm, peer_warm


@cache
def measure_prediction(scratch_directory, kind, input_name, model_name, peer):
    """Predict the training file with a saved model, and return four measurements as `measure_training` does."""
    train_path, test_path = get_input_paths(scratch_directory, input_name)
    model_path, peer_model_path, output_path = (scratch_directory / name for name in ("model", "peer_model", "output"))
    measure_command("train", kind, train_path, "--out", model_path, "--model", model_name)
    measure_function("peers:train_model", peer, train_path, test_path, peer_model_path)
    cold = measure_command("predict", model_path, train_path, "--out", output_path)
    peer_cold = measure_cold("peers:predict_file", peer_model_path, train_path, output_path)
    warm = measure_warm("inputs:predict_file", model_path, train_path)
    peer_warm = measure_warm("peers:predict_file", peer_model_path, train_path)
    assert warm["row_count"] == peer_warm["row_count"]
    return cold, peer_cold, warm, peer_warm


@cache
def measure_window(scratch_directory):
    measurements = {}
    for tab_title, input_names in WINDOW_INPUTS.items():
        for input_name in input_names:
            if (paths := get_input_paths(scratch_directory, input_name))[0].exists():
                training = measure_function("window:measure_training", tab_title, *paths)
                query = measure_function("window:measure_query_latency", tab_title, *paths)
                measurements[f"{tab_title}, {input_name}"] = training | {"query_ms": query["query_ms"]}
    return measurements


def benchmark_training(scratch_directory, corpora_directory):
    yield "Job", "Command line", "Inside Python", "Peak MB", "Correct"
    for title, (_, input_name, *_) in TRAINING_JOBS.items():
        if get_input_paths(scratch_directory, input_name)[0].exists():
            cold, peer_cold, warm, peer_warm = measure_training(scratch_directory, title)
            speedups = format_speedup(cold, peer_cold), format_speedup(warm, peer_warm, "call_seconds")
            yield title, *speedups, *format_memory_and_correct(cold, peer_cold)


def benchmark_prediction(scratch_directory, corpora_directory):
    yield "File", "Command line, to CSV", "Inside Python"
    long_texts, short_texts = ("newsgroups", "tweets") if corpora_directory else ("mails", "mails")
    for kind, input_name, model_name, peer in (
        ("digits", "mnist", "textbook", "bernoulli"),
        ("text", long_texts, "bag", "unigrams"),
        ("text", short_texts, "auto", "unigrams"),
        ("table", "million", "textbook", "categorical"),
    ):
        cold, peer_cold, warm, peer_warm = measure_prediction(scratch_directory, kind, input_name, model_name, peer)
        title = f"{kind}, `{model_name}`, {warm['row_count']:,} rows"
        yield title, format_speedup(cold, peer_cold), format_speedup(warm, peer_warm, "call_seconds")


def benchmark_scaling(scratch_directory, corpora_directory):
    yield "Job", "Usual", "Tenfold", "Ratio", "Peak MB"
    for title, kind, input_names, options in (
        ("`textbook`", "digits", ("mnist", "tenfold"), TEXTBOOK),
        ("`styles`", "digits", ("mnist", "tenfold"), []),
        ("`bag`", "text", ("newsgroups", "tenfold-newsgroups"), BAG),
    ):
        small_paths, large_paths = (get_input_paths(scratch_directory, name) for name in input_names)
        if small_paths[0].exists():
            small, large = (measure_train_command(kind, paths, options) for paths in (small_paths, large_paths))
            durations = f"{small['seconds']:.2f} s", f"{large['seconds']:.2f} s"
            yield title, *durations, f"{large['seconds'] / small['seconds']:.1f}×", f"{large['peak_mb']:,.0f}"


def benchmark_window(scratch_directory, corpora_directory):
    yield "Job", "To a scored model", "Longest pause", "Cancel", "Prediction, 95th percentile"
    for title, measurement in measure_window(scratch_directory).items():
        latencies = (f"{measurement[key]:.0f} ms" for key in ("pause_ms", "cancel_ms", "query_ms"))
        yield title, f"{measurement['seconds']:.2f} s", *latencies
    seconds = measure_function("window:launch_window", repeat_count=5)["seconds"]
    peer_seconds = measure_function("peers:launch_empty_window", repeat_count=5)["seconds"]
    summary = f"painted in {seconds:.2f} s, {seconds / peer_seconds:.2f}× an empty window's {peer_seconds:.2f} s"
    yield "Launch", summary, "", "", ""


PARTS = {
    "training": benchmark_training,
    "labelling": benchmark_prediction,
    "tenfold": benchmark_scaling,
    "window": benchmark_window,
}
