"""Widgets, plots and views that several tabs share."""
