from samples import load_dataset, make_npy_bytes, make_npz_bytes
from sheet_helpers import load_columns


def test_npy_matrix_loads_as_table(write_file):
    path = write_file(make_npy_bytes([[1.5, 7.5, 0], [2.25, 8.5, 1]]), "data")
    assert load_columns(path) == {"column 1": ["1.5", "2.25"], "column 2": ["7.5", "8.5"], "column 3": ["0", "1"]}


def test_npz_label_array_becomes_the_label_column(write_file):
    path = write_file(make_npz_bytes(y=["p", "q"], X=[[1.5, 7.5], [2.25, 8.5]]), "data")
    assert load_columns(path) == {"column 1": ["1.5", "2.25"], "column 2": ["7.5", "8.5"], "label": ["p", "q"]}


def test_omitted_test_arrays_are_reported(write_file):
    content = make_npz_bytes(x_train=[[0.5, 1], [9.5, 2]], y_train=[0, 1], x_test=[[1, 2]], y_test=[0])
    dataset = load_dataset("table", write_file(content))
    assert (len(dataset), "left out the test arrays" in " ".join(dataset.notes)) == (2, True)
