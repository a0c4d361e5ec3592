"""The state and operations of a tab, independent of Qt."""
