"""Query results without a window, for the tests of calculations."""

from samples import load_mnist

from nbgui.api import fit_unscored_run
from nbgui.assets import get_asset_path
from nbgui.pipeline.queries import Drawing
from nbgui.progress import ignore_progress
from nbgui.session.query_result import QueryResult

WATERMELON_COLUMNS = ("色泽", "根蒂", "敲声", "纹理", "脐部", "触感", "密度", "含糖率")
WATERMELON_CELLS = ("青绿", "蜷缩", "浊响", "清晰", "凹陷", "硬滑", "0.697", "0.46")
# By name: the data kind, the bundled file and the book's query.
EXERCISES = {
    "li_hang": ("table", "li_hang.csv", {"X1": "2", "X2": "S"}),
    "tennis": (
        "table",
        "play_tennis.csv",
        {"outlook": "sunny", "temperature": "cool", "humidity": "high", "windy": "TRUE"},
    ),
    "watermelon": ("table", "watermelon.csv", dict(zip(WATERMELON_COLUMNS, WATERMELON_CELLS, strict=True))),
    "penguins": ("table", "penguins.csv", {"island": "Dream", "bill_length_mm": "45", "body_mass_g": "3800"}),
    "china": ("text", "china.csv", "Chinese Chinese Chinese Tokyo Japan"),
    "films": ("text", "film_reviews.csv", "predictable with no fun"),
    "posts": ("text", "posts.csv", "stupid stupid dog"),
}


def build_result(kind_name, data, query, labels=None, **options):
    pipeline, run = fit_unscored_run(kind_name, data, labels, ignore_progress, options)
    return QueryResult.from_query(pipeline.kind, run, query, None, None)


def build_exercise_result(name, query=None, **options):
    kind_name, file_name, book_query = EXERCISES[name]
    return build_result(kind_name, get_asset_path(file_name), query or book_query, **options)


def build_digit_result(row=0, **options):
    """Return the result for the image `row` after the 300 that the model is trained on."""
    images, labels = load_mnist(320)
    return build_result("digits", images[:300], Drawing(image=images[300 + row].ravel()), labels[:300], **options)
