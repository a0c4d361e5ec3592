"""Plots built on pyqtgraph, and the functions that build their data."""
