"""The Text tab: its specification, panel, views and plots."""
