"""Reusable widgets that do not depend on any tab."""
