"""Naive Bayes mathematics on arrays. Logarithms are natural, and scores are examples × classes unless stated."""
