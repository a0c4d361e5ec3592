"""The models of each data kind. This module imports no numpy, because `--help` reads it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ModelSpec:
    name: str  # the value of the `model` option
    tooltip: str
    synonym: str = ""  # the model's other common name

    @property
    def title(self) -> str:
        return f"{self.name} ({self.synonym})" if self.synonym else self.name


class ModelRegistry(dict[str, ModelSpec]):
    """The models of one data kind, by name.

    `default` is the first model, which is tuned and calibrated. `reference` is the textbook model that is trained on
    the same rows for comparison.
    """

    def __init__(self, *specs: ModelSpec, reference: str) -> None:
        super().__init__((spec.name, spec) for spec in specs)
        self.default, self.reference = specs[0], self[reference]

    def is_default(self, model_name: object) -> bool:
        return model_name == self.default.name


_TEXTBOOK = ModelSpec("textbook", "Textbook is plain naive Bayes, as the books have it.")
_AUTO = ModelSpec("auto", "Auto weighs and chooses its features by cross-validation.")

MODELS_BY_KIND = {
    "digits": ModelRegistry(
        ModelSpec("styles", "Styles is a mixture of naive Bayes models over edges."), _TEXTBOOK, reference="textbook"
    ),
    "text": ModelRegistry(
        _AUTO,
        ModelSpec("set", "Set counts a word once in each text.", synonym="binary"),
        ModelSpec("bag", "Bag counts every occurrence.", synonym="multinomial"),
        ModelSpec("bernoulli", "Bernoulli counts absent words too."),
        ModelSpec("complement", "Complement learns from all the other classes."),
        reference="bag",
    ),
    "table": ModelRegistry(_AUTO, _TEXTBOOK, reference="textbook"),
}
KIND_NAMES = tuple(MODELS_BY_KIND)
