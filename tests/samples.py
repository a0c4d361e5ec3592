"""Data that several tests use."""

import gzip
import io
import zipfile
from functools import cache
from itertools import islice

import numpy as np

from nbgui.api import Model, fit_unscored_run
from nbgui.assets import get_asset_path
from nbgui.kinds.registry import get_data_kind
from nbgui.pipeline.data_kind import ReadContext
from nbgui.pipeline.options import ReadOptions
from nbgui.pipeline.source import open_values
from nbgui.progress import ignore_progress

POSTS_PATH, LI_HANG_PATH, PENGUINS_PATH, SPAM_PATH = map(
    get_asset_path, ("posts.csv", "li_hang.csv", "penguins.csv", "spam_mail.csv.gz")
)
MNIST_TRAIN_PATH, MNIST_TEST_PATH = get_asset_path("mnist_train.csv.gz"), get_asset_path("mnist_test.csv.gz")
# Quinlan's weather data.
WEATHER_CSV = """outlook,temperature,humidity,windy,play
sunny,hot,high,FALSE,no
sunny,hot,high,TRUE,no
overcast,hot,high,FALSE,yes
rainy,mild,high,FALSE,yes
rainy,cool,normal,FALSE,yes
rainy,cool,normal,TRUE,no
overcast,cool,normal,TRUE,yes
sunny,mild,high,FALSE,no
sunny,cool,normal,FALSE,yes
rainy,mild,normal,FALSE,yes
sunny,mild,normal,TRUE,yes
overcast,mild,high,TRUE,yes
overcast,hot,normal,FALSE,yes
rainy,mild,high,TRUE,no
"""
SEVEN_STROKES = [np.array([[6.0, 5], [21, 5], [12, 24]])]
ONE_STROKES = [np.array([[14.0, 4], [14, 24]])]
ZERO_STROKES = [np.array([[14 + 6 * np.sin(angle), 14 - 10 * np.cos(angle)] for angle in np.linspace(0, 6.3, 30)])]


def load_dataset(kind, data, model=None, require_labels=True, **read_options):
    """Read a file or values for training or, given `model`, for scoring or prediction."""
    context = ReadContext(ReadOptions(**read_options), classifier=model and model.classifier, is_labeled=require_labels)
    return open_values(get_data_kind(kind), data, None, context).to_dataset(get_data_kind(kind), context)


def fit_model(kind, data, labels=None, **options):
    """Return the model of `nbgui.train` without its scores, which cost one more fit for each fold."""
    _, run = fit_unscored_run(kind, data, labels, ignore_progress, options)
    return Model(run.classifier, None, "", set())


@cache
def load_mnist(count):
    """The first images and labels of the training set, read without nbgui."""
    with gzip.open(MNIST_TRAIN_PATH, "rt") as file:
        table = np.loadtxt(islice(file, count), np.uint8, delimiter=",")
    return table[:, 1:], table[:, 0]


def format_csv(rows, separator=",", line_terminator="\n"):
    return "".join(separator.join(map(str, row)) + line_terminator for row in rows)


def load_pixel_rows(count=40):
    images, labels = load_mnist(count)
    return [[label, *image] for label, image in zip(labels.tolist(), images.tolist(), strict=True)]


def make_zip_bytes(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def make_xlsx_bytes(rows):
    from openpyxl import Workbook

    workbook = Workbook()
    for row in rows:
        workbook.active.append(row)
    workbook.save(content := io.BytesIO())
    return content.getvalue()


def generate_texts(count, class_count=3, seed=0):
    """Texts whose classes favour different words."""
    rng = np.random.default_rng(seed)
    word_distributions = np.random.default_rng(0).dirichlet(np.full(60, 0.6), class_count)
    labels = rng.integers(class_count, size=count)
    texts = [
        " ".join(f"w{word}" for word in rng.choice(60, rng.integers(3, 12), p=word_distributions[label]))
        for label in labels
    ]
    return texts, labels.tolist()


def render_photo(strokes, ink=20, paper=230, mode="L", size=400):
    """Render `strokes` as a photo with an illumination gradient."""
    from PIL import Image, ImageDraw

    illumination = paper - np.sign(paper - ink) * np.linspace(0, 70, size) * np.ones((size, 1))
    image = Image.fromarray(illumination.astype(np.uint8)) if mode == "L" else Image.new("RGBA", (size, size))
    for stroke in strokes:
        points = (stroke * size / 50 + size / 5).ravel().tolist()
        ImageDraw.Draw(image).line(points, ink if mode == "L" else (ink, ink, ink, 255), size // 50)
    return image


def generate_inflected_texts(count, seed=0):
    """Generate texts whose class depends only on word stems; the suffixes are random."""
    rng = np.random.default_rng(seed)
    stems = {"dull": ("bori", "tedi"), "fine": ("love", "deli"), "odd": ("weir", "stra")}
    labels = rng.choice(list(stems), count).tolist()

    def generate_word(label):
        return rng.choice(stems[label]) + "".join(rng.choice(list("acegkmnptuvxyz"), 3))

    return [
        f"the {generate_word(label)} and the {generate_word(label)} {generate_word(rng.choice(list(stems)))}"
        for label in labels
    ], labels


def make_npy_bytes(values):
    np.save(content := io.BytesIO(), values)
    return content.getvalue()


def make_npz_bytes(**arrays):
    np.savez_compressed(content := io.BytesIO(), **arrays)
    return content.getvalue()


def generate_spam_csv(count=150):
    """A CSV of ham and spam."""
    texts, labels = generate_texts(count, 2)
    return format_csv([("label", "text"), *zip((("ham", "spam")[label] for label in labels), texts, strict=True)])
