"""The steps that all data kinds share: from files to a dataset, a classifier and a scored run."""
