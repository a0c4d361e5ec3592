"""Post normalization and stop words, in batches and in the spans of a single text."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import generate_texts

import nbgui
from nbgui.io.sheet import to_string_array
from nbgui.kinds.text.texts import Texts
from nbgui.kinds.text.token_rules import TokenRules
from nbgui.progress import ignore_progress

POST_RULES = TokenRules(is_spaced=False, punctuation=True, normalizes_posts=True)
FRAGMENTS = [
    *"@&;#./: \né好吃ſK",
    "amp;",
    "&#64;",
    "&lt;",
    "http://",
    "WWW.",
    "t.co",
    "bob",
    "to",
    "you",
    "7",
    "\u0301",
]


def list_tokens(rules, texts):
    tokens = rules.tokenize_posts(Texts(to_string_array(texts)), ignore_progress)
    return [
        [tokens.words[word_id] for word_id in word_ids[start:end]]
        for word_ids, starts in tokens.batches
        for start, end in pairwise(starts)
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@Ann_1 @josé: hi", "@user @user hi"),
        ("ann@example.org @ 5 @10", "ann @ example org @ 5 @ 10"),
        ("caf&eacute; &amp;amp; &#128512; &nosuch;", "café & 😀 & nosuch"),
        ("see HTTPS://www.Example.org/a?b=@c now", "see http:// http://example.org now"),
        ("www.example.org. Awww.ok", "http:// http://example.org awww ok"),
        ("看http://t.cn/x好", "看 http:// http://t.cn 好"),
    ],
)
def test_posts_are_normalized(text, expected):
    assert list_tokens(POST_RULES, [text]) == [expected.split()]


def test_spans_refer_to_the_original_text():
    text = "&lt;@ann caf&eacute; http://t.co/x"
    spans, _ = POST_RULES.split_tokens(text)
    assert [text[start:end] for start, end in spans] == ["&lt;", "@ann", "caf&eacute;", "http", "://t.co/x"]


@given(st.lists(st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join), min_size=1, max_size=4), st.booleans())
def test_batch_tokens_equal_those_of_each_text(texts, punctuation):
    rules = TokenRules(False, punctuation, True, ("bob", "to you", "好吃"))
    assert list_tokens(rules, texts) == [rules.split_tokens(text)[1] for text in texts]


def test_stop_phrase_is_removed_only_whole_and_within_a_text():
    rules = TokenRules(False, True, False, ("The", "to you"))
    assert list_tokens(rules, ["the end to you", "go to", "you THE"]) == [["end"], ["go", "to"], ["you"]]


def test_only_auto_ignores_the_name_in_a_handle(tmp_path):
    texts, labels = generate_texts(60)
    texts = [f"@name{label} {text}" for text, label in zip(texts, labels, strict=True)]
    for model_name, is_equal in (("auto", True), ("bag", False)):
        nbgui.train("text", texts, labels, model=model_name).save(tmp_path / "model")
        first, second = nbgui.load(tmp_path / "model").predict_proba(["@name0 w1", "@name1 w1"])
        assert (first == second).all() == is_equal


def test_stop_words_equal_deleting_them_from_the_texts(tmp_path):
    texts, labels = ["the cat sat", "the the dog", "a dog ran"], ["x", "y", "y"]
    nbgui.train("text", texts, labels, model="bag", stop_words=["The"]).save(tmp_path / "model")
    explanation = nbgui.load(tmp_path / "model").explain("the cat")
    expected = nbgui.train("text", [text.replace("the", "") for text in texts], labels, model="bag").explain("cat")
    assert explanation.probabilities == pytest.approx(expected.probabilities)
    assert explanation.notes == ("Ignored as stop words: the.",)
