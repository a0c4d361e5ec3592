"""The Table tab: its specification, panel, views and plots."""
