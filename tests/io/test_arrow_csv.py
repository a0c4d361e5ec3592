from nbgui.io.arrow_csv import parse_strict_csv
from nbgui.progress import ignore_progress


def test_chunk_boundaries_lie_outside_quotes(monkeypatch):
    monkeypatch.setattr("nbgui.io.arrow_csv.PARSE_CHUNK_SIZE", 7)
    monkeypatch.setattr("nbgui.io.arrow_csv.MIN_CHUNK_SIZE_PER_COLUMN", 1)
    labels, texts = parse_strict_csv(b'a,"one\n""two""\nb,three"\n' * 9, 0, ",", 2, ignore_progress)
    assert texts.num_chunks > 1
    assert (labels.to_pylist(), texts.to_pylist()) == (["a"] * 9, ['one\n"two"\nb,three'] * 9)
