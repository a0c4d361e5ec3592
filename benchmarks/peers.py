"""The same jobs with the fastest common tools. Imports are lazy, so that each job pays only for those that it uses."""

import os
import pickle
from functools import partial
from pathlib import Path

lazy import pandas as pd
lazy import polars as pl
lazy import pyqtgraph
lazy from PySide6.QtTest import QTest
lazy from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
lazy from sklearn.feature_selection import SelectKBest, chi2
lazy from sklearn.metrics import f1_score
lazy from sklearn.model_selection import GridSearchCV
lazy from sklearn.naive_bayes import BernoulliNB, CategoricalNB, ComplementNB, MultinomialNB
lazy from sklearn.neural_network import MLPClassifier
lazy from sklearn.pipeline import Pipeline, make_pipeline
lazy from sklearn.preprocessing import OrdinalEncoder


def read_pixels(path):
    layout = Path(path).name.split("_")[0]
    schema = {str(index): pl.UInt8 for index in range(785)}
    table = pl.read_csv(path, has_header=False, skip_rows=int(layout == "header"), schema=schema).to_numpy()
    return (table[:, :-1], table[:, -1]) if layout == "last" else (table[:, 1:], table[:, 0])


def read_binarized_pixels(path):
    images, labels = read_pixels(path)
    return (images > 128).astype("float32"), labels


def read_scaled_pixels(path):
    images, labels = read_pixels(path)
    return images.astype("float32") / 255, labels


def read_texts(path):
    table = pd.read_csv(path, keep_default_na=False)
    return table.text, table.label


def read_table(path):
    table = pd.read_csv(path)
    return table.drop(columns="label"), table.label


def build_bag_of_words(max_ngram=1):
    return make_pipeline(CountVectorizer(ngram_range=(1, max_ngram)), MultinomialNB())


def build_grid_search():
    """Approximate the text model `auto`, without its word weights and calibration, which scikit-learn lacks."""
    grid = {"words__ngram_range": [(1, 1), (1, 2)], "best__k": [300, 3000, "all"], "model__alpha": [0.3, 0.1, 0.03]}
    families = ((CountVectorizer(binary=True), MultinomialNB()), (TfidfVectorizer(sublinear_tf=True), ComplementNB()))
    pipeline = Pipeline([("words", CountVectorizer()), ("best", SelectKBest(chi2)), ("model", MultinomialNB())])
    grids = [grid | {"words": [vectorizer], "model": [estimator]} for vectorizer, estimator in families]
    return GridSearchCV(pipeline, grids, scoring="f1_macro", n_jobs=-1)


# Each peer's reader and estimator factory.
PEERS = {
    "bernoulli": (read_binarized_pixels, lambda: BernoulliNB(binarize=None)),
    "network": (read_scaled_pixels, lambda: MLPClassifier(early_stopping=True, random_state=0)),
    "unigrams": (read_texts, build_bag_of_words),
    "bigrams": (read_texts, partial(build_bag_of_words, max_ngram=2)),
    "grid_search": (read_texts, build_grid_search),
    "categorical": (read_table, lambda: make_pipeline(OrdinalEncoder(), CategoricalNB())),
}


def train_model(peer, train_path, test_path, model_path=None):
    read_examples, build_estimator = PEERS[peer]
    estimator = build_estimator().fit(*read_examples(train_path))
    if model_path:
        Path(model_path).write_bytes(pickle.dumps((read_examples, estimator)))
    examples, y_true = read_examples(test_path)
    return {"correct": int((estimator.predict(examples) == y_true).sum())}


def compute_macro_f1(train_path, test_path):
    estimator = build_bag_of_words().fit(*read_texts(train_path))
    texts, y_true = read_texts(test_path)
    return {"macro_f1": f1_score(y_true, estimator.predict(texts), average="macro")}


def predict_file(model_path, data_path, output_path=None):
    read_examples, estimator = pickle.loads(Path(model_path).read_bytes())
    examples, labels = read_examples(data_path)
    probabilities = estimator.predict_proba(examples)
    if output_path:
        table = pl.DataFrame(labels) if read_examples is read_binarized_pixels else pl.read_csv(data_path)
        predictions = pl.Series("prediction", estimator.classes_.tolist())[probabilities.argmax(axis=1)]
        table.with_columns(predictions, confidence=probabilities.max(axis=1)).write_csv(output_path)
    return {"row_count": len(probabilities)}


def launch_empty_window():
    app, window = pyqtgraph.mkQApp(), pyqtgraph.QtWidgets.QMainWindow()
    window.show()
    QTest.qWaitForWindowExposed(window)
    app.processEvents()
    os._exit(0)  # Teardown is not part of the launch time.
