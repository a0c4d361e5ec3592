"""The benchmarks' input files, and the jobs that go through nbgui's Python API."""

import gzip
from pathlib import Path

lazy import numpy as np
lazy import pandas as pd

import nbgui
from nbgui.assets import get_asset_path

OPTION_VALUES = {"2": 2, "on": True, "off": False}


def write_inputs(scratch_directory, corpora_directory):
    """Write each input as NAME_train and NAME_test."""

    def write_file(name, content):
        Path(scratch_directory, name).write_bytes(content)

    header = ",".join(["label", *(f"pixel{index}" for index in range(784))]).encode()
    mails = pd.read_csv(get_asset_path("spam_mail.csv.gz"))
    for split, row_count in (("train", 1_000_000), ("test", 200_000)):
        write_file(f"gzipped_{split}", compressed := get_asset_path(f"mnist_{split}.csv.gz").read_bytes())
        write_file(f"mnist_{split}", mnist_csv := gzip.decompress(compressed))
        lines = mnist_csv.splitlines()
        write_file(f"header_{split}", b"\r\n".join([header, *lines, b""]))
        write_file(f"last_{split}", b"".join(line[2:] + b"," + line[:1] + b"\n" for line in lines))
        write_file(f"few_{split}", b"\n".join([*lines[:1000], b""]))
        write_file(f"tenfold_{split}", mnist_csv * 10)
        is_in_split = (mails.index % 5 == 0) == (split == "test")
        mails[is_in_split].to_csv(Path(scratch_directory, f"mails_{split}"), index=False)
        for path in Path(corpora_directory).glob(f"text-splits/*_{split}.csv.gz") if corpora_directory else ():
            write_file(path.name.removesuffix(".csv.gz"), text := gzip.decompress(path.read_bytes()))
            if path.name.startswith("newsgroups"):
                write_file(f"tenfold-newsgroups_{split}", text + text.partition(b"\n")[2] * 9)
        rng = np.random.default_rng(row_count)
        labels, categories = rng.integers(3, size=row_count), np.array(["north", "south", "east", "west", "up", "down"])
        columns = {f"c{index}": categories[rng.binomial(5, 0.4 + labels * index / 200)] for index in range(20)}
        table = pd.DataFrame(columns).assign(label=labels)
        table.to_csv(Path(scratch_directory, f"million_{split}"), index=False)
        table[:1000].to_csv(Path(scratch_directory, f"thousand_{split}"), index=False)
    return {}


def write_many_classes(path):
    """Write 20,000 texts in 2,000 classes. Each has 16 Zipf-distributed words, and four of its class's eight."""
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefghijklmnopqrstuvwxyz"), rng.integers(3, 9))) for _ in range(30_000)]
    labels, class_words = rng.permutation(20_000) % 2000, rng.integers(len(words), size=(2000, 8))
    weights = 1 / np.arange(1, len(words) + 1)
    common_words = rng.choice(len(words), (len(labels), 16), p=weights / weights.sum())
    lines = ["label,text"]
    for label, common_indices in zip(labels, common_words, strict=True):
        indices = rng.permutation([*common_indices, *rng.choice(class_words[label], 4)])
        lines.append(f"c{label},{' '.join(words[index] for index in indices)}")
    Path(path).write_text("\n".join(lines))
    return {}


def train_model(kind, train_path, test_path, *assignments):
    """Return the test scores. Each of `assignments` sets an option, as "name=value"."""
    pairs = (assignment.split("=") for assignment in assignments)
    options = {name: OPTION_VALUES.get(value, value) for name, value in pairs}
    return nbgui.train(kind, train_path, test=test_path, **options).scores.to_dict()


def predict_file(model_path, data_path):
    return {"row_count": len(nbgui.load(model_path).predict(data_path))}


def predict_photos(directory):
    """Count the correct predictions. Each file's name starts with its digit."""
    model = nbgui.train("digits", get_asset_path("mnist_train.csv.gz"), test=get_asset_path("mnist_test.csv.gz"))
    paths = sorted(Path(directory).iterdir())
    correct_count = sum(path.name[0] == label for path, label in zip(paths, model.predict(paths), strict=True))
    return {"correct": correct_count, "row_count": len(paths)}
