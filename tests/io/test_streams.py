import gzip

import pytest
from samples import make_zip_bytes

import nbgui
from nbgui.errors import InputError


@pytest.mark.parametrize("kind", ["digits", "text", "table"])
def test_missing_file_raises_input_error(tmp_path, kind):
    with pytest.raises(InputError, match=r"gone\.csv: cannot be read"):
        nbgui.train(kind, tmp_path / "gone.csv")


@pytest.mark.parametrize(
    "archive", [gzip.compress(bytes(1 << 22)), make_zip_bytes({"a/1": bytes(1 << 22), "b/2": "x"})], ids=range(2)
)
def test_archive_over_the_uncompressed_size_limit_is_rejected(write_file, monkeypatch, archive):
    monkeypatch.setattr("nbgui.io.streams.MAX_UNCOMPRESSED_SIZE", 10**6)
    with pytest.raises(InputError, match="limit"):
        nbgui.train("text", write_file(archive))
