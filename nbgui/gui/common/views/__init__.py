"""Views in the lower half of a tab: the model's parameters and its evaluation."""
