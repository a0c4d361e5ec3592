import gzip
from email.message import EmailMessage

import pytest
from samples import POSTS_PATH, format_csv, generate_texts, load_dataset, load_pixel_rows, make_zip_bytes

import nbgui
from nbgui.errors import InputError


def read_rows(path, **options):
    """Return the (label, text) pairs of the dataset at `path`."""
    dataset = load_dataset("text", path, **options)
    labels = dataset.require_labels().to_list()
    return list(zip(labels, dataset.examples.cells.to_pylist(), strict=True))


def make_mail(subject, body, subtype="plain"):
    message = EmailMessage()
    message["From"], message["Subject"] = "a@example.org", subject
    message.set_content(body, subtype, cte="base64")
    message.add_attachment("secret", filename="a.txt")
    return message.as_bytes()


def test_unbalanced_quote_in_tsv_does_not_merge_rows(write_file):
    rows = [("ham", '"Hello there, you'), ("spam", "win a prize"), ("ham", 'so he said"'), ("spam", "free cash now")]
    assert read_rows(write_file(format_csv(rows, "\t"), "messages")) == rows


def test_unquoted_commas_into_unnamed_columns_are_rejoined(write_file):
    content = (
        "v1,v2,,,\nham,see you at the café,,,\nspam,win £100, or more, now,\nham,fine by me,,,\nspam,free cash,,,\n"
    )
    assert read_rows(write_file(content.encode("cp1252")))[1] == ("spam", "win £100, or more, now")


@pytest.fixture
def ambiguous_path(write_file):
    rows = [(f"m{row % 2}", f"t{row % 3}", f"some words {row}") for row in range(12)]
    return write_file(format_csv([("mood", "topic", "note"), *rows]))


def test_ambiguous_label_column_error_lists_candidates(ambiguous_path):
    with pytest.raises(InputError, match=r"--label mood or --label topic"):
        read_rows(ambiguous_path)


@pytest.mark.parametrize("label", ["TOPIC", 2])
def test_label_option_accepts_column_name_or_number(ambiguous_path, label):
    assert read_rows(ambiguous_path, label=label) == [(f"t{row % 3}", f"some words {row}") for row in range(12)]


@pytest.mark.parametrize("is_zipped", [False, True])
def test_class_directories_of_text_and_mail_are_read(write_file, is_zipped):
    separator = b"From a@example.org Sat Jan  1 10:00:00 2000\n"
    files = {
        "mail/ham/1.txt": "Nous avons déjà déjeuné près de la gare, à midi".encode("cp1252"),
        "mail/ham/2.mbox": separator + make_mail("One", "first") + b"\n" + separator + make_mail("Two", "second"),
        "mail/spam/3.eml": make_mail("Größe", "<style>x{}</style><p>Buy <b>n</b>ow &amp; save", "html"),
        "mail/spam/4": b"From: a\nSubject: odd\nContent-Type: text/plain; charset=nonsense\n\nstill read",
        "mail/spam/5.pdf": b"%PDF",
    }
    paths = [write_file(content, name) for name, content in files.items()]
    path = write_file(make_zip_bytes(files), "mail.zip") if is_zipped else paths[0].parents[1]
    expected = [
        "Nous avons déjà déjeuné près de la gare, à midi",
        "One\nfirst",
        "Two\nsecond",
        "Größe\nBuy now & save",
        "odd\nstill read",
    ]
    assert read_rows(path) == list(zip(["ham"] * 3 + ["spam"] * 2, expected, strict=True))
    assert "5.pdf" in " ".join(load_dataset("text", path).read_summary)


def test_unlabeled_lines_are_not_split_at_commas(write_file):
    path = write_file("stupid, worthless garbage\nmy dog, my love\nquit, stupid\n", "new.txt")
    assert nbgui.train("text", POSTS_PATH).predict(path) == ["abusive", "normal", "abusive"]


def test_text_column_as_label_is_rejected(write_file):
    texts, labels = generate_texts(3000)
    path = write_file(format_csv([("label", "text"), *zip(labels, texts, strict=True)]))
    with pytest.raises(InputError, match="--label"):
        nbgui.train("text", path, label="text", text="label")


def test_pixel_file_error_suggests_digits_tab(write_file):
    with pytest.raises(InputError, match="Digits tab"):
        read_rows(write_file(format_csv(load_pixel_rows())))


@pytest.mark.parametrize(
    "messages",
    [
        ["Win £1,000 now", "A prize of £2,500"],
        ['"Hi" he said', "Hello, you", "Hi, me"],
        ["Hello", "ok", "ok", "Text"],
        ["好吃,快", "难吃,慢", "一般"],
    ],
)
def test_each_line_of_text_file_is_one_message(write_file, messages):
    path, model = write_file("\n".join(messages), "new.txt"), nbgui.train("text", POSTS_PATH)
    assert load_dataset("text", path, model, require_labels=False).examples.cells.to_pylist() == messages


def test_train_and_test_directories_are_not_classes(write_file):
    files = {f"{part}/{label}/1.txt": f"{label} words" for part in ("train", "test") for label in ("ham", "spam")}
    assert nbgui.train("text", write_file(make_zip_bytes(files), "mail.zip")).classes == ("ham", "spam")


def test_zip_with_one_sheet_ignores_readme(write_file):
    content = make_zip_bytes({"README.txt": "Notes", "posts.csv": POSTS_PATH.read_bytes()})
    assert read_rows(write_file(content, "a.zip")) == read_rows(POSTS_PATH)


def test_a_dict_of_columns_is_read_as_a_sheet():
    model = nbgui.train("text", {"label": [0, 1], "text": ["red apple", "blue sky"]})
    assert model.predict({"id": [1, 2, 3], "text": ["sky", "apple", "blue"]}) == [1, 0, 1]


SENTENCES = {
    "big5": ("這家餐廳的東西很好吃，我們下次還會再來", "恭喜您獲得免費獎品，請立即點擊連結領取"),
    "cp932": ("明日の会議は十時からです。よろしくお願いします", "①おめでとうございます。賞金が当たりました"),
    "cp949": ("내일 점심 같이 먹을까요? 시간 알려주세요", "축하합니다 무료 상품에 당첨되셨습니다"),
    "cp1251": ("Встретимся завтра после работы у метро", "Поздравляем, вы выиграли большой приз"),
    "cp1250": ("Sejdeme se zítra večer u nádraží, děkuji", "Příliš žluťoučký kůň vyhrál skvělou cenu"),
}


@pytest.mark.parametrize("encoding", SENTENCES)
def test_legacy_encoding_is_detected_and_reported(write_file, encoding):
    rows = list(zip(("ham", "spam"), SENTENCES[encoding], strict=True)) * 3
    path = write_file(format_csv([("label", "text"), *rows], "\t").encode(encoding))
    assert read_rows(path) == rows
    assert "The encoding is" in " ".join(load_dataset("text", path).notes)


@pytest.mark.parametrize(
    ("charset", "body", "text"),
    [
        ("shift_jis", "㈱の②".encode("cp932"), "㈱の②"),
        ("iso-8859-1", "it’s €9".encode("cp1252"), "it’s €9"),
        ("tis-620", "สวัสดี…".encode("cp874"), "สวัสดี…"),
        ("gb2312", "餐廳".encode("gbk"), "餐廳"),
        ("utf-8", b"caf\xc3\xa9 \xff ol\xc3\xa9", "café \ufffd olé"),
    ],
)
def test_mail_charset_is_decoded_as_its_superset(write_file, charset, body, text):
    path = write_file(f"From: a\nContent-Type: text/plain; charset={charset}\n\n".encode() + body, "one.eml")
    assert load_dataset("text", path, require_labels=False).examples.cells.to_pylist() == [text]


def test_mbox_without_timestamps_is_not_split_at_from_in_body(write_file, tmp_path):
    for label in ("ham", "spam"):
        write_file(f"From me\nFrom: a\nSubject: {label}\n\nFrom here on\n\n" * 3, f"{label}/box")
    assert read_rows(tmp_path) == [(label, f"{label}\nFrom here on") for label in ("ham", "spam") for _ in range(3)]


@pytest.mark.parametrize(
    ("names", "encoding"), [(("Grüße", "Übel"), "cp437"), (("垃圾", "正常"), "gbk"), (("süß", "спам"), "utf-8")]
)
def test_zip_entry_names_without_utf8_flag_are_decoded(write_file, names, encoding):
    placeholders = {name: letter * len(name.encode(encoding)) for letter, name in zip("QZ", names, strict=True)}
    content = make_zip_bytes({f"{placeholder}/1.txt": "some words" for placeholder in placeholders.values()})
    for name, placeholder in placeholders.items():
        content = content.replace(f"{placeholder}/".encode(), f"{name}/".encode(encoding))
    assert set(load_dataset("text", write_file(content, "a.zip")).labels.classes) == set(names)


def test_zip_entry_names_accept_backslash_separators(write_file):
    content = make_zip_bytes({"ham/1.txt": "see you", "spam/1.txt": "free cash"}).replace(b"am/1", b"am\\1")
    assert read_rows(write_file(content, "a.zip")) == [("ham", "see you"), ("spam", "free cash")]


@pytest.mark.parametrize("directory", ["test", "unsup"])
def test_unlabeled_directory_is_not_a_class(write_file, tmp_path, directory):
    for name in ("neg", "pos", directory):
        write_file(f"{name} words", f"{name}/1.txt")
    dataset = load_dataset("text", tmp_path)
    assert dataset.labels.to_list() == ["neg", "pos", ""]
    assert " ".join(dataset.read_notes).count("No label") == 1


def test_trailing_nul_bytes_are_stripped_rows(write_file, tmp_path):
    write_file(b"padded by an old program\0\0\0\0", "a/1.txt")
    write_file("plain", "b/1.txt")
    assert read_rows(tmp_path) == [("a", "padded by an old program"), ("b", "plain")]


@pytest.mark.parametrize("character", "\u00ad\u200b\u200c\u200d\u2060\ufeff")
def test_zero_width_character_does_not_split_word(character):
    model = nbgui.train("text", ["lunch", "cash"], ["ham", "spam"])
    assert model.predict_proba([f"ca{character}sh"])[0] == pytest.approx([1 / 3, 2 / 3])


def test_unquoted_commas_before_label_column_are_rejoined(write_file):
    rows = [("pos", "a fine film"), ("neg", "dull, slow, and long"), ("pos", "loved it all")]
    assert read_rows(write_file(format_csv(row[::-1] for row in rows))) == rows


@pytest.mark.parametrize("filler", ["<a ", "<!--", "<script ", '<a b="', "\u0301\u0316"])
def test_unclosed_markup_and_combining_marks_take_linear_time(write_file, tmp_path, filler):
    """At this length, a quadratic reader would not finish."""
    write_file("<p>hello x" + filler * 300_000, "a/1.html")
    write_file("other", "b/1.txt")
    assert nbgui.train("text", tmp_path).predict(["hello"]) == ["a"]


def test_string_is_a_path_for_predict_and_a_message_for_explain(write_file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_file("my dog\nlove my dalmation\n", "stupid")
    model = nbgui.train("text", POSTS_PATH)
    assert model.predict("stupid") == ["normal", "normal"]
    assert model.explain("stupid").prediction == "abusive"


def test_predict_rejects_string_that_is_not_a_path():
    model = nbgui.train("text", POSTS_PATH)
    with pytest.raises(ValueError, match="put a message in a list"):
        model.predict("stupid garbage")


def make_mbox(*subjects):
    return b"".join(
        b"From a@example.org Sat Jan  1 10:00:00 2000\n" + make_mail(name, "hi") + b"\n" for name in subjects
    )


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: make_zip_bytes({"Sent": content})])
def test_packed_mbox_is_detected_by_content(write_file, pack):
    assert read_rows(write_file(pack(make_mbox("One", "Two")), "sent")) == [("sent", "One\nhi"), ("sent", "Two\nhi")]


def test_each_gzipped_mbox_in_a_directory_is_a_class(write_file):
    write_file(gzip.compress(make_mbox("One")), "mail/ham.mbox.gz")
    path = write_file(gzip.compress(make_mbox("Two")), "mail/spam.mbox.gz")
    assert read_rows(path.parent) == [("ham", "One\nhi"), ("spam", "Two\nhi")]


@pytest.mark.parametrize(("inbox", "junk"), [("Inbox/", "Junk/"), ("", ".Junk/"), ("Maildir/", "Maildir/.Junk/")])
def test_maildir_mailboxes_are_the_classes(write_file, inbox, junk):
    files = {
        f"{inbox}cur/1700000001.a.host": make_mail("Read", "hi"),
        f"{inbox}new/1700000002.a.host": make_mail("Unread", "hi"),
        f"{inbox}tmp/1700000003.a.host": make_mail("Unfinished", "hi"),
        f"{inbox}dovecot-uidlist": "3 V1700000000 N4",
        f"{junk}new/1700000004.a.host": make_mail("Prize", "hi"),
        f"{junk}maildirfolder": "",
    }
    rows = read_rows(write_file(make_zip_bytes(files)))
    assert sorted(rows) == [("Inbox", "Read\nhi"), ("Inbox", "Unread\nhi"), ("Junk", "Prize\nhi")]


def test_directory_named_new_is_a_class_outside_a_maildir(write_file):
    files = {"new/1.eml": make_mail("One", "hi"), "old/2.eml": make_mail("Two", "hi")}
    assert [label for label, _ in read_rows(write_file(make_zip_bytes(files)))] == ["new", "old"]
