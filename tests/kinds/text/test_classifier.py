import math

import numpy as np
import pytest
from samples import POSTS_PATH, SPAM_PATH, fit_model, generate_spam_csv, generate_texts
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

import nbgui
from nbgui.kinds.text.tokenizer import iter_token_spans, normalize_token

MODEL_NAMES = ("set", "bag", "bernoulli", "complement")
SPACED_CHINESE_TEXTS = ["北京 中国 中国", "东京 日本"]
QUERY = "w1 W2, w1 novel w30 w4 w5"
ABUSIVE_PROBABILITIES = {
    "love my dalmation": (0.076420, 0.076420, 0.031873),
    "stupid garbage": (0.906064, 0.906064, 0.993782),
    "stupid stupid dog": (0.878554, 0.969488, 0.992639),
}


@pytest.fixture(scope="module")
def spam_model():
    return nbgui.train("text", SPAM_PATH)


@pytest.mark.parametrize("model_index", range(3))
def test_six_posts_match_reference_probabilities(model_index):
    model = nbgui.train("text", POSTS_PATH, model=MODEL_NAMES[model_index])
    expected = [row[model_index] for row in ABUSIVE_PROBABILITIES.values()]
    assert model.predict_proba(list(ABUSIVE_PROBABILITIES))[:, 0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("model_name", MODEL_NAMES[:3])
def test_text_without_known_words_has_no_prediction(model_name):
    assert nbgui.train("text", POSTS_PATH, model=model_name).predict(["", "wholly unknown"]) == [None, None]


def test_unsmoothed_probabilities_are_relative_frequencies():
    classifier = nbgui.train("text", POSTS_PATH, smoothing=0).classifier
    block, columns = classifier.word_block, classifier.selected_features
    names = classifier.vocabulary.get_feature_names(columns)
    probabilities = dict(zip(names, block.compute_feature_prob(block.get_dense_counts(columns)), strict=True))
    assert (classifier.model_name, len(probabilities)) == ("set", 32)
    assert (probabilities["stupid"][0], probabilities["my"][1]) == (3 / 19, 3 / 24)


def test_zero_count_in_every_class_gives_no_prediction():
    assert nbgui.train("text", POSTS_PATH, smoothing=0).predict(["stupid dog", "my stupid dog"]) == ["abusive", None]


@pytest.mark.parametrize("ngrams", [1, 2])
@pytest.mark.parametrize("model_name", MODEL_NAMES)
def test_probabilities_match_scikit_learn(model_name, ngrams):
    (texts, labels), (queries, _) = generate_texts(200), generate_texts(50, seed=1)
    if model_name == "complement":
        vectorizer, oracle = TfidfVectorizer(sublinear_tf=True), naive_bayes.ComplementNB(alpha=0.5)
    else:
        vectorizer = CountVectorizer(binary=model_name != "bag")
        oracle = (naive_bayes.BernoulliNB if model_name == "bernoulli" else naive_bayes.MultinomialNB)(alpha=0.5)
    oracle.fit(vectorizer.set_params(ngram_range=(1, ngrams)).fit_transform(texts), labels)
    model = fit_model("text", texts, labels, model=model_name, ngrams=ngrams, smoothing=0.5, smooth_prior=False)
    expected = oracle.predict_proba(vectorizer.transform(queries))
    np.testing.assert_allclose(model.predict_proba(queries), expected, atol=1e-9)


@pytest.fixture(scope="module", params=[*MODEL_NAMES, "auto"])
def bigram_model(request):
    return fit_model("text", *generate_texts(200), model=request.param, ngrams=2)


def test_log_odds_match_probabilities(bigram_model):
    explanation = bigram_model.explain(QUERY)
    odds = explanation.confidence / explanation.probabilities[explanation.rival]
    assert explanation.log_odds == pytest.approx(math.log(odds))


def test_highlights_mark_unknown_words(bigram_model):
    highlights = bigram_model.classifier.compute_highlights(QUERY, bigram_model.explain(QUERY))
    assert [highlight.is_in_vocabulary for highlight in highlights] == [word != "novel" for word in QUERY.split()]


def test_highlights_sum_to_log_likelihood_ratio(bigram_model):
    explanation = bigram_model.explain(QUERY)
    total = sum(highlight.contribution for highlight in bigram_model.classifier.compute_highlights(QUERY, explanation))
    total += sum(explanation.contributions.get(name, 0) for name in ("(absent words)", "(calibration)"))
    assert total == pytest.approx(explanation.log_odds - explanation.prior)


def test_default_model_is_chosen_by_cross_validation(spam_model):
    assert spam_model.classifier.description.startswith("Cross-validation chose")


def test_default_model_trains_on_all_rows_and_reports_held_out_scores(spam_model):
    assert (spam_model.classifier.train_row_count, spam_model.scores.held_out) == (2000, True)


def test_default_model_is_accurate_and_calibrated(spam_model):
    assert spam_model.scores.accuracy > 0.94
    assert spam_model.scores.calibration_error < 0.03


def test_duplicates_do_not_leak_into_held_out_scores():
    texts, _ = generate_texts(300)
    labels = np.random.default_rng(1).integers(2, size=300).tolist()
    scores = nbgui.train("text", texts * 4, labels * 4).scores
    assert scores.accuracy < 0.65
    assert scores.confidence.mean() < 0.65


def test_long_message_does_not_underflow():
    explanation = nbgui.train("text", POSTS_PATH, model="bag").explain("stupid dog " * 50_000)
    assert explanation.log_odds == pytest.approx(50_000 * math.log((4 / 51) * (3 / 51) / ((1 / 56) * (2 / 56))))
    assert (explanation.prediction, explanation.confidence) == ("abusive", 1)


def test_false_positive_cost_raises_decision_threshold(write_file):
    path = write_file(generate_spam_csv(300))
    spam_model = nbgui.train("text", path, folds=2)
    cost_model = nbgui.train("text", path, folds=2, costs={("ham", "spam"): 100})
    assert ((cost_model.scores.y_pred == 1) == (spam_model.scores.probabilities[:, 1] > 100 / 101)).all()
    assert cost_model.scores.confusion[0, 1] < spam_model.scores.confusion[0, 1]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Don’t STOP, Straße", ["don't", "stop", "strasse"]),
        ("cafe\u0301 CAFÉ ｆｕｌｌ", ["café", "café", "full"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("很好吃ok", ["很", "好", "吃", "ok"]),
        ("£5!👍🏽", ["£", "5", "!", "👍🏽"]),
    ],
)
def test_training_and_highlighting_tokenize_identically(text, words):
    assert [normalize_token(text[start:end]) for start, end in iter_token_spans(text)] == words
    assert set(nbgui.train("text", [text, text], ["a", "b"]).classifier.vocabulary.words) == set(words)


def test_chinese_character_bigrams_are_counted_by_default():
    explanation = nbgui.train("text", ["好吃", "吃好"], ["a", "b"]).explain("好吃")
    assert explanation.contributions["好吃"] == pytest.approx(math.log(2))


def test_saved_model_keeps_detected_word_spacing(tmp_path):
    nbgui.train("text", SPACED_CHINESE_TEXTS, ["c", "j"]).save(tmp_path / "model")
    assert list(nbgui.load(tmp_path / "model").explain("中国 东京").contributions) == ["中国", "东京"]


def test_character_tokens_override_detected_word_spacing():
    model = nbgui.train("text", SPACED_CHINESE_TEXTS, ["c", "j"], tokens="characters")
    assert "京中" in model.explain("北京 中国").contributions
