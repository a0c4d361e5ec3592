import pytest
from samples import fit_model, generate_texts
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

import nbgui

TEXTS = ["Win $100 now!!!", "free prize™ 😀 & more!", "lunch at 12?", "see you @ noon", "ok?"]
LABELS = ["spam", "spam", "ham", "ham", "ham"]
QUERIES = ["free! lunch?", "$ win! 100 now 😀", "ok & see"]


def train_bag(**options):
    return nbgui.train("text", TEXTS, LABELS, model="bag", smooth_prior=False, **options)


@pytest.mark.parametrize("ngrams", [1, 2])
def test_probabilities_match_scikit_learn_on_alphanumeric_tokens(ngrams):
    vectorizer = CountVectorizer(token_pattern="[a-z0-9]+", ngram_range=(1, ngrams))
    oracle = MultinomialNB().fit(vectorizer.fit_transform(TEXTS), LABELS)
    expected = oracle.predict_proba(vectorizer.transform(QUERIES))
    assert train_bag(punctuation=False, ngrams=ngrams).predict_proba(QUERIES) == pytest.approx(expected)


def test_symbols_are_tokens_by_default():
    assert "!" in train_bag().explain("free!").contributions


def test_negated_keyword_equals_the_option():
    assert train_bag(no_punctuation=True).classifier.options == train_bag(punctuation=False).classifier.options


def test_contradictory_keywords_are_refused():
    with pytest.raises(ValueError, match="no_punctuation=True contradicts punctuation=True"):
        train_bag(no_punctuation=True, punctuation=True)


def test_flag_is_saved_with_the_model(run_cli, write_file, tmp_path):
    path = write_file("label,text\n" + "".join(f"{label},{text}\n" for label, text in zip(LABELS, TEXTS, strict=True)))
    run_cli("train", "text", path, "--ngrams", "2", "--no-punctuation", "--out", tmp_path / "model.nbgui")
    model = nbgui.load(tmp_path / "model.nbgui")
    assert set(model.explain("win $ 100!").contributions) == {"win", "100", "win 100"}


def test_auto_model_ignores_symbols():
    texts, labels = generate_texts(60)
    model = fit_model("text", [f"{text} !" for text in texts], labels, model="auto", punctuation=False)
    assert model.predict_proba([texts[0].replace(" ", " ! ")]) == pytest.approx(model.predict_proba(texts[:1]))


def test_highlights_skip_symbols():
    model = train_bag(punctuation=False)
    highlights = model.classifier.compute_highlights("free! ok", model.explain("free! ok"))
    assert [highlight[:2] for highlight in highlights] == [(0, 4), (6, 8)]


def test_texts_of_only_symbols_are_refused():
    with pytest.raises(ValueError, match="no words"):
        nbgui.train("text", ["!", "?"], ["a", "b"], punctuation=False)
