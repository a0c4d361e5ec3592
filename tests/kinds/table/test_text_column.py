import numpy as np
import pytest
from samples import fit_model
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import CategoricalNB, MultinomialNB

import nbgui


def generate_tickets(is_informative=True):
    """Return a table and its labels. `desk` is noise, and `body` depends on the label if `is_informative`."""
    rng = np.random.default_rng(0)
    words = [prefix + suffix for prefix in ("ka", "lo", "mi", "nu", "pe") for suffix in ("bat", "cor", "dul", "fen")]
    labels = rng.integers(2, size=300)
    texts = [" ".join(rng.choice(words[6 * label * is_informative :][:14], 8)) for label in labels]
    return {"body": texts, "desk": rng.choice(["north", "south"], 300).tolist()}, labels


def test_auto_uses_informative_text_column():
    tickets = generate_tickets()
    model = nbgui.train("table", *tickets, test=tickets)
    assert model.scores.accuracy > 0.95
    assert model.explain({"body": "kabat kacor"}).get_top_contributions(1)[0] == ["body"]


@pytest.fixture(scope="module")
def noise_model():
    tickets = generate_tickets(is_informative=False)
    return nbgui.train("table", *tickets, test=tickets)


def test_auto_drops_uninformative_text_column(noise_model):
    assert [column.name for column in noise_model.classifier.columns] == ["desk"]


def test_dropped_text_column_still_identifies_training_rows(noise_model):
    assert noise_model.scores.seen_in_training == 300


def test_textbook_drops_inferred_text_column():
    model = nbgui.train("table", *generate_tickets(), model="textbook")
    assert [column.name for column in model.classifier.columns] == ["desk"]


def test_textbook_with_explicit_text_column_matches_scikit_learn():
    table, labels = generate_tickets()
    model = nbgui.train("table", table, labels, text="body", smooth_prior=False)
    counts, desks = CountVectorizer().fit_transform(table["body"]), np.equal(table["desk"], "north")[:, None]
    text_scores = MultinomialNB(fit_prior=False).fit(counts, labels).predict_joint_log_proba(counts)
    joint = np.exp(text_scores + CategoricalNB().fit(desks, labels).predict_joint_log_proba(desks))
    assert model.predict_proba(table) == pytest.approx(joint / joint.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("model_name", ["auto", "textbook"])
def test_saved_model_of_only_text_columns_uses_each(tmp_path, model_name):
    table, labels = generate_tickets()
    table = {"title": [text[:11] for text in table["body"]], "body": [text[12:] for text in table["body"]]}
    fit_model("table", table, labels, text=["title", "body"], model=model_name).save(tmp_path / "model")
    model = nbgui.load(tmp_path / "model")
    assert model.evaluate(table, labels).accuracy > 0.95
    assert set(model.explain({"title": "kabat", "body": "pefen"}).term_names) == {"title", "body"}
