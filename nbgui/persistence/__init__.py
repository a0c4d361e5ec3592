"""The model and project file formats. Only this package knows what is stored, and under which keys."""
