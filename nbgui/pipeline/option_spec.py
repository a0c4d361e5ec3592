"""The declaration of an option, which validation, argparse, the sidebar, the stored schema and the estimators read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import Any

from nbgui.errors import InputError
from nbgui.formatting import elide_right
from nbgui.pipeline.model_specs import KIND_NAMES
from nbgui.pipeline.option_types import OptionType


@dataclass(frozen=True, eq=False)
class OptionSpec:
    name: str  # the Python keyword and the stored key
    value_type: OptionType
    default: Any
    help: str

    kinds: tuple[str, ...] = KIND_NAMES  # the data kinds that use the option
    is_accepted_by_all_kinds: bool = False  # whether the other kinds ignore it instead of raising an error
    models: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # for each kind in which only some use it
    estimator_kinds: tuple[str, ...] = KIND_NAMES  # of `kinds`, those whose estimator has it as a parameter

    custom_flag: str = ""
    metavar: str = ""
    is_training_only: bool = False  # whether `evaluate` and `predict` refuse this read option

    title: str = ""  # of its control in the sidebar; an option without a title has no control
    tooltip: str = ""
    presets: Mapping[str, object] = field(default_factory=dict)  # the items of its combo box, by title
    placeholder: str = ""  # what its control shows for None
    formatter: Callable[[Any], str] | None = None  # overrides `describe_value`

    @property
    def flag(self) -> str:
        return self.custom_flag or f"--{self.name.replace('_', '-')}"

    def is_accepted_by(self, kind_name: str) -> bool:
        return self.is_accepted_by_all_kinds or kind_name in self.kinds

    def is_used_by(self, kind_name: str, model_name: str) -> bool:
        return kind_name in self.kinds and (kind_name not in self.models or model_name in self.models[kind_name])

    def convert_value(self, value: object) -> Any:
        """Return the canonical form of `value`, or raise an InputError that names the option and the value."""
        if value is None and self.default is None:
            return None
        try:
            return self.value_type.convert_value(value)
        except (TypeError, ValueError, OverflowError) as error:
            requirement = self.value_type.requirement
            raise InputError(f"{self.name} must be {requirement}, got {elide_right(repr(value), 80)}") from error

    def format_arguments(self, value: object) -> list[str]:
        """Return the command-line arguments that select `value`; none for the default."""
        return [] if value == self.default else self.value_type.format_arguments(self.flag, value)

    def describe_value(self, value: object) -> str:
        """Return a short phrase for the description of a run, such as "threshold 100"."""
        if self.formatter:
            return self.formatter(value)
        name = self.name.replace("_", " ")
        if isinstance(value, bool):
            return f"{'with' if value else 'no'} {name}"
        return f"{name} {'chosen for you' if value is None else value}"


def make_option_field(value_type: OptionType, *, default: Any, help: str, **attributes: Any) -> Any:
    """Return a dataclass field that carries an `OptionSpec`. `attributes` are the spec's optional fields."""
    return field(default=default, metadata={"spec": OptionSpec("", value_type, default, help, **attributes)})


@dataclass(frozen=True)
class OptionGroup:
    """Base of the dataclasses whose fields come from `make_option_field`. Construction validates and converts them."""

    def __post_init__(self) -> None:
        for name, spec in self.get_specs().items():
            if (value := getattr(self, name)) is not spec.default:
                object.__setattr__(self, name, spec.convert_value(value))

    @classmethod
    @cache
    def get_specs(cls) -> Mapping[str, OptionSpec]:
        return {option.name: replace(option.metadata["spec"], name=option.name) for option in fields(cls)}
