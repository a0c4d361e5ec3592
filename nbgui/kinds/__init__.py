"""The three data kinds. Each package reads its data, trains its models and classifies."""
