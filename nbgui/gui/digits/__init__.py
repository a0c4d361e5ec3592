"""The Digits tab: its specification, panel, views and plots."""
