from nbgui.pipeline.review_state import ReviewState


def test_new_class_takes_a_free_key():
    state = ReviewState().with_classes(["ham", "spam"])
    assert state.get_classes_by_key(["ads", "ham", "spam"]) == {"1": "ham", "2": "spam", "3": "ads"}


def test_removed_class_shifts_no_key():
    assert ReviewState().with_classes("abc").get_classes_by_key("ac") == {"1": "a", "3": "c"}


def test_digit_classes_keep_their_keys_when_a_word_is_added():
    assert ReviewState().with_classes([0, 2]).get_classes_by_key([0, 2, "other"]) == {"0": 0, "2": 2, "1": "other"}


def test_disjoint_classes_restart_at_the_first_key():
    assert ReviewState().with_classes("abc").get_classes_by_key("xy") == {"1": "x", "2": "y"}


def test_absent_class_yields_its_key_when_none_is_free():
    assert ReviewState().with_classes("abcdefghij").get_classes_by_key("abXdefghij")["3"] == "X"
