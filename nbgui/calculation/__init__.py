"""The step-by-step calculation of one prediction: exact arithmetic, typesetting, and export to text and LaTeX."""
