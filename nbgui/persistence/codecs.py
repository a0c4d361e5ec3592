"""The codecs that a schema is composed of. Each writes a value as JSON, and validates it on reading."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array

from nbgui.bayes.model import Array
from nbgui.persistence.archive import Archive, Json
from nbgui.pipeline.option_spec import OptionGroup

# The length of each named axis seen so far. A nested object inherits a copy.
type AxisSizes = dict[str, int]


def _check_condition(condition: object, message: str) -> None:
    if not condition:
        raise ValueError(message)


def _check_shape(axes: tuple[str | int, ...], shape: tuple[int, ...], sizes: AxisSizes) -> None:
    _check_condition(len(axes) == len(shape), f"an array has {len(shape)} axes, expected {len(axes)}")
    for axis, length in zip(axes, shape, strict=True):
        expected = axis if isinstance(axis, int) else sizes.setdefault(axis, length)
        _check_condition(length == expected, f"axis {axis!r} has length {length}, expected {expected}")


class Codec(ABC):
    @abstractmethod
    def write(self, value: Any, archive: Archive) -> Json: ...

    @abstractmethod
    def read(self, stored: Json, archive: Archive, sizes: AxisSizes) -> Any: ...


class ScalarCodec(Codec):
    """A JSON scalar of one of `types`."""

    def __init__(self, *types: type) -> None:
        self.types = types

    def write(self, value: Any, archive: Archive) -> Json:
        return value.item() if isinstance(value, np.generic) else value

    def read(self, stored: Json, archive: Archive, sizes: AxisSizes) -> Any:
        _check_condition(isinstance(stored, self.types), f"{stored!r:.40} is of the wrong type")
        _check_condition(not (isinstance(stored, float) and math.isnan(stored)), "a number is NaN")
        return stored


class RangeCodec(ScalarCodec):
    """A number from `minimum` to `maximum`, or 0 if `allows_zero`."""

    def __init__(self, minimum: float, maximum: float, *, is_integer: bool = False, allows_zero: bool = False) -> None:
        super().__init__(*((int,) if is_integer else (int, float)))
        self.minimum, self.maximum, self.allows_zero = minimum, maximum, allows_zero

    def read(self, stored: Json, archive: Archive, sizes: AxisSizes) -> Any:
        number = super().read(stored, archive, sizes)
        if not (self.minimum <= number <= self.maximum or (self.allows_zero and number == 0)):
            raise ValueError(f"{number!r:.40} is not between {self.minimum:g} and {self.maximum:g}")
        return number


class ChoiceCodec(ScalarCodec):
    """One of the strings `choices`."""

    def __init__(self, *choices: str) -> None:
        super().__init__(str)
        self.choices = choices

    def read(self, stored: Json, archive: Archive, sizes: AxisSizes) -> Any:
        _check_condition(stored in self.choices, f"{stored!r:.40} is not one of {self.choices}")
        return stored


class OptionGroupCodec(Codec):
    """Store each option under its public name. An option that an older file lacks takes its default."""

    def __init__(self, group_class: type[OptionGroup]) -> None:
        self.group_class = group_class

    def write(self, value: OptionGroup, archive: Archive) -> Json:
        options = {name: getattr(value, name) for name in self.group_class.get_specs()}
        return {name: str(option) if isinstance(option, Fraction) else option for name, option in options.items()}

    def read(self, stored: Json, archive: Archive, sizes: AxisSizes) -> OptionGroup:
        return self.group_class(**{name: stored[name] for name in self.group_class.get_specs() & stored.keys()})


class OptionalCodec(Codec):
    """A value that may be null or absent, and is then read as `default`."""

    def __init__(self, inner: Codec, default: object = None) -> None:
        self.inner, self.default = inner, default

    def write(self, value: Any, archive: Archive) -> Json:
        return None if value is None else self.inner.write(value, archive)

    def read(self, stored: Json, archive: Archive, sizes: AxisSizes) -> Any:
        return self.default if stored is None else self.inner.read(stored, archive, sizes)


class ListCodec(Codec):
    """A list, read as a tuple. Its length may be that of a named axis."""

    def __init__(self, inner: Codec, axis: str | None = None) -> None:
        self.inner, self.axis = inner, axis

    def write(self, value: Any, archive: Archive) -> Json:
        return [self.inner.write(item, archive) for item in value]

    def read(self, stored: Json, archive: Archive, sizes: AxisSizes) -> tuple[Any, ...]:
        _check_condition(isinstance(stored, list), f"expected a list, got {type(stored).__name__}")
        if self.axis:
            _check_shape((self.axis,), (len(stored),), sizes)
        if type(self.inner) is ScalarCodec and set(map(type, stored)) == {str} & set(self.inner.types):
            return tuple(stored)  # Fast path: a vocabulary can have a million strings.
        return tuple(self.inner.read(item, archive, dict(sizes)) for item in stored)


class SortedListCodec(ListCodec):
    def read(self, stored: Json, archive: Archive, sizes: AxisSizes) -> tuple[Any, ...]:
        items = super().read(stored, archive, sizes)
        _check_condition(list(items) == sorted(items), "a list is not in ascending order")
        return items


class DistinctListCodec(ListCodec):
    def read(self, stored: Json, archive: Archive, sizes: AxisSizes) -> tuple[Any, ...]:
        items = super().read(stored, archive, sizes)
        _check_condition(len(set(items)) == len(items), "a list has duplicates")
        return items


class ArrayCodec(Codec):
    """An array of finite numbers, with named or fixed axes."""

    def __init__(self, *axes: str | int, is_integer: bool = False, minimum: float = -math.inf) -> None:
        self.axes, self.is_integer, self.minimum = axes, is_integer, minimum

    def write(self, value: Any, archive: Archive) -> Json:
        return archive.write_array(value)

    def read(self, stored: Json, archive: Archive, sizes: AxisSizes) -> Any:
        array = archive.read_array(stored)
        _check_shape(self.axes, array.shape, sizes)
        _check_condition(
            array.dtype.kind in ("biu" if self.is_integer else "biuf"), f"an array has the invalid dtype {array.dtype}"
        )
        is_in_range = not array.size or (np.isfinite(array).all() and array.min() >= self.minimum)
        _check_condition(is_in_range, f"an array has a value that is not finite or is below {self.minimum}")
        return array


def _compress_integers(array: Array) -> Array:
    """Cast an array of integers to the smallest signed dtype that holds them, for a smaller and faster file."""
    if array.max(initial=0) >= 2**31 or (array % 1).any():
        return array
    return array.astype(np.min_scalar_type(-1 - int(array.max(initial=0))))


class SparseMatrixCodec(Codec):
    """A CSR matrix."""

    def __init__(self, *axes: str) -> None:
        self.axes = axes

    def write(self, value: Any, archive: Archive) -> Json:
        arrays = (archive.write_array(_compress_integers(array)) for array in (value.data, value.indices, value.indptr))
        return {"sparse": list(arrays), "shape": list(map(int, value.shape))}

    def read(self, stored: Json, archive: Archive, sizes: AxisSizes) -> Any:
        data, indices, indptr = (
            ArrayCodec("entries", minimum=0).read(array, archive, {}) for array in stored["sparse"]
        )
        matrix = csr_array((data, indices, indptr), shape=tuple(stored["shape"]), dtype=float)
        matrix.check_format(full_check=True)
        _check_shape(self.axes, matrix.shape, sizes)
        return matrix


type Fields = dict[str, Codec | tuple[str, Codec]]


class ObjectCodec(Codec):
    """Store an object's attributes as a JSON object.

    `fields` maps each stored key to its codec, or to `(attribute, codec)` where the attribute has another name.
    `get_class` defers a lazy import, so that one kind's model does not load another kind's libraries.
    """

    def __init__(self, get_class: Callable[[], type], fields: Fields) -> None:
        self.get_class = get_class
        self.fields = {key: field if isinstance(field, tuple) else (key, field) for key, field in fields.items()}

    def write(self, value: Any, archive: Archive) -> Json:
        return {key: codec.write(getattr(value, attribute), archive) for key, (attribute, codec) in self.fields.items()}

    def read(self, stored: Json, archive: Archive, sizes: AxisSizes) -> Any:
        sizes = dict(sizes)
        # An absent key is read as null, which only an OptionalCodec accepts.
        values = {
            attribute: codec.read(stored.get(key), archive, sizes) for key, (attribute, codec) in self.fields.items()
        }
        return self.get_class()(**values)


class IndependentAxesCodec(Codec):
    """A nested value whose named axes are independent of those of the enclosing object."""

    def __init__(self, inner: Codec) -> None:
        self.inner = inner

    def write(self, value: Any, archive: Archive) -> Json:
        return self.inner.write(value, archive)

    def read(self, stored: Json, archive: Archive, sizes: AxisSizes) -> Any:
        return self.inner.read(stored, archive, {})


class UnionCodec(Codec):
    """One of several object types, identified by the stored key "type"."""

    def __init__(self, variants: dict[str, ObjectCodec]) -> None:
        self.variants = variants

    def write(self, value: Any, archive: Archive) -> Json:
        tag = next(tag for tag, codec in self.variants.items() if type(value) is codec.get_class())
        return {"type": tag} | self.variants[tag].write(value, archive)

    def read(self, stored: Json, archive: Archive, sizes: AxisSizes) -> Any:
        return self.variants[stored["type"]].read(stored, archive, sizes)
