"""Seeded data of each kind with three classes of unequal sizes, and every model trained on it."""

from functools import cache

import numpy as np
import pytest
from samples import load_mnist

import nbgui
from nbgui.pipeline.model_specs import MODELS_BY_KIND

CLASS_SIZES = {3: 180, 5: 90, 8: 45}
each_model = pytest.mark.parametrize(
    ("kind", "model_name"), [(kind, name) for kind, models in MODELS_BY_KIND.items() for name in models]
)


@cache
def make_imbalanced_data(kind, seed=0):
    """Return examples and labels in random order. The classes overlap, so that a prior changes predictions."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(list(CLASS_SIZES), list(CLASS_SIZES.values())))
    if kind == "digits":
        images, digits = load_mnist(3000)
        examples = images[[rng.choice(np.flatnonzero(digits == label)) for label in labels]]
    elif kind == "text":
        examples = [" ".join(f"w{index}" for index in rng.poisson(10 + label, 6)) for label in labels]
    else:
        examples = rng.normal(labels[:, None], 3, (len(labels), 3))
    return examples, labels.tolist()


@cache
def train_imbalanced(kind, model_name):
    return nbgui.train(kind, *make_imbalanced_data(kind), model=model_name, folds=2)
