"""The accuracy of the digit and text models."""

from pathlib import Path

from benchmarks.harness import get_input_paths, iter_corpus_splits, measure_function

FASHION_DIRECTORY = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist


def benchmark_digits(scratch_directory, corpora_directory):
    yield "Data", "Model", "Accuracy", "Calibration error"
    datasets = {"MNIST": get_input_paths(scratch_directory, "mnist")}
    if FASHION_DIRECTORY.exists():
        datasets["Fashion-MNIST"] = [FASHION_DIRECTORY / f"{split}-images-idx3-ubyte.gz" for split in ("train", "t10k")]
    for name, paths in datasets.items():
        for option in ["model=textbook", "model=styles", *(["extra_forms=on"] if name == "MNIST" else [])]:
            scores = measure_function("inputs:train_model", "digits", *paths, option)
            yield name, option, f"{scores['accuracy']:.2%}", f"{scores['calibration_error']:.3f}"
    if corpora_directory:
        result = measure_function("inputs:predict_photos", corpora_directory / "photos")
        yield "photos", "default", f"{result['correct']} of {result['row_count']}", ""


def benchmark_handwriting(scratch_directory, corpora_directory):
    yield "Task", "Fraction", "Count"
    counts = measure_function("handwriting:measure_held_out_writers", scratch_directory)["outcome_counts"]
    if corpora_directory:
        result = measure_function("handwriting:measure_external_corpora", scratch_directory, corpora_directory)
        counts |= result["outcome_counts"]
    for task, (count, total) in counts.items():
        yield task, f"{count / total:.1%}", f"{count:,} of {total:,}"


def benchmark_text(scratch_directory, corpora_directory):
    yield "Corpus", "Macro-F1", "The peer's", "Calibration error"
    for name, paths in iter_corpus_splits(corpora_directory, "text-splits/*"):
        scores = measure_function("inputs:train_model", "text", *paths)
        peer_scores = measure_function("peers:compute_macro_f1", *paths)
        values = scores["macro_f1"], peer_scores["macro_f1"], scores["calibration_error"]
        yield name, *(f"{value:.4f}" for value in values)


PARTS = {"digits": benchmark_digits, "handwriting": benchmark_handwriting, "text": benchmark_text}
