"""The table data kind: readers, trainers and classifiers for categorical, numeric, date and text columns."""
