import joblib
import numpy as np
import pandas as pd
import pytest
from samples import PENGUINS_PATH, generate_texts, load_mnist
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from nbgui.sklearn import DigitClassifier, TableClassifier, TextClassifier

PENGUINS = pd.read_csv(PENGUINS_PATH)
TEXTS, TOPICS = generate_texts(120)
CASES = {
    "table": (TableClassifier(), PENGUINS.drop(columns="species"), PENGUINS.species),
    "text": (TextClassifier(), pd.Series(TEXTS), np.array(TOPICS)),
    "digits": (DigitClassifier(), *load_mnist(150)),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator", [TableClassifier(), TableClassifier(model="textbook"), DigitClassifier()], ids=str
)
def test_estimators_pass_sklearn_checks(estimator):
    """Only a check whose rows are too short to be images may fail."""
    results = estimator_checks.check_estimator(estimator, on_fail=None)
    failures = {result["check_name"]: str(result["exception"]) for result in results if result["status"] == "failed"}
    assert {name: cause for name, cause in failures.items() if "expected 784 pixels" not in cause} == {}
    assert len(results) - len(failures) > 20


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
        estimator_checks.check_estimators_unfitted,
    ],
)
def test_text_estimator_passes_the_non_numeric_checks(check):
    check("TextClassifier", TextClassifier())


@pytest.mark.parametrize("name", CASES)
def test_estimator_works_with_grid_search_pipelines_metrics_and_joblib(name, tmp_path):
    estimator, X, y = CASES[name]
    grid = {"smoothing": [0.5, 1], "model": ["bag" if name == "text" else "textbook"]}
    assert GridSearchCV(estimator, grid, cv=2, error_score="raise").fit(X, y).best_score_ > 0.5
    assert cross_val_score(make_pipeline(estimator), X, y, cv=2, scoring="f1_macro").min() > 0.5
    fitted = clone(estimator).fit(X, y)
    proba = fitted.predict_proba(X)
    assert roc_auc_score(y, proba, multi_class="ovr") > 0.9
    assert log_loss(y, proba) < np.log(len(fitted.classes_))
    joblib.dump(fitted, tmp_path / "fitted")
    assert (joblib.load(tmp_path / "fitted").predict(X) == fitted.classes_[proba.argmax(axis=1)]).all()


def test_textbook_models_match_sklearn():
    images, labels = load_mnist(150)
    measurements, text_peer = PENGUINS.filter(like="_mm"), make_pipeline(CountVectorizer(), MultinomialNB())
    imputing_pipelines = [
        make_pipeline(SimpleImputer(), estimator) for estimator in (TableClassifier(smoothing=0), GaussianNB())
    ]
    for estimator, peer, X, y in (
        (TextClassifier(model="bag", smooth_prior=False), text_peer, TEXTS, TOPICS),
        (DigitClassifier(model="textbook", smooth_prior=False), BernoulliNB(binarize=128), images, labels),
        (*imputing_pipelines, measurements, PENGUINS.species),
    ):
        np.testing.assert_allclose(estimator.fit(X, y).predict_proba(X), peer.fit(X, y).predict_proba(X), atol=1e-5)


def test_classes_follow_sklearn_order_and_are_not_merged():
    labels = ["10", "9", "NA", "Spam", "spam", "?"]
    texts = [f"word{number}" for number in range(6)]
    fitted = TextClassifier().fit(texts, labels)
    assert fitted.classes_.tolist() == sorted(labels)
    assert fitted.predict(texts).tolist() == labels
    assert fitted.model_.explain("word2").prediction == "NA"


def test_example_without_a_prediction_gets_the_prior():
    fitted = TextClassifier().fit(["cash", "lunch", "dinner"], ["spam", "work", "work"])
    assert fitted.predict_proba(["unheard of", ""]) == pytest.approx(np.array([[2 / 5, 3 / 5]] * 2))
    assert fitted.predict(["unheard of"]).tolist() == ["work"]
    blank = DigitClassifier().fit(*load_mnist(150)).predict_proba(np.zeros((1, 784)))
    assert blank.sum() == pytest.approx(1)


def test_costs_change_the_decision_and_not_the_probabilities():
    fitted = TextClassifier(costs={(False, True): 10}).fit(["cash", "lunch"], [True, False])
    assert fitted.predict_proba(["cash"])[0] == pytest.approx([1 / 3, 2 / 3])
    assert fitted.predict(["cash"]).tolist() == [False]


def test_text_input_is_any_single_column_and_never_a_path():
    expected = TextClassifier().fit(TEXTS, TOPICS).predict(TEXTS).tolist()
    for X in (np.array(TEXTS), np.array(TEXTS)[:, None], pd.DataFrame({"id": range(120), "body": TEXTS})):
        assert TextClassifier().fit(X, TOPICS).predict(X).tolist() == expected
    with pytest.raises(ValueError, match="single string"):
        TextClassifier().fit(str(PENGUINS_PATH), TOPICS)


def test_transposed_images_are_transposed_in_prediction_too():
    images, labels = load_mnist(150)
    transposed_images = images.reshape(-1, 28, 28).transpose(0, 2, 1)
    untransposed = DigitClassifier(model="textbook").fit(images, labels)
    fitted = DigitClassifier(model="textbook", transposed=True).fit(transposed_images, labels)
    assert (fitted.predict_proba(transposed_images) == untransposed.predict_proba(images)).all()
    assert fitted.model_.predict(images) == untransposed.predict(images).tolist()
