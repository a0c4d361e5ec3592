"""Models, evaluations and explanations as plain text for a terminal, and as HTML for a notebook or a report."""
