"""The types that the schema is written in.

Each turns a value into part of a document and back, checking what it reads. A document holds only what JSON can,
and NumPy arrays.
"""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from phasecast.errors import InputError


class Codec(Protocol):
    def write(self, value: Any) -> Any: ...

    def read(self, stored: Any) -> Any: ...


def _expect(holds: bool, wanted: str) -> None:
    if not holds:
        raise ValueError(f"expected {wanted}")


@dataclass(frozen=True)
class Scalar:
    type: type

    def write(self, value: Any) -> Any:
        return self.type(value)

    def read(self, stored: Any) -> Any:
        # JSON has one kind of number.
        _expect(type(stored) is self.type or (self.type is float and type(stored) is int), self.type.__name__)
        return self.type(stored)


@dataclass(frozen=True)
class Array:
    type: str
    axes: int

    def write(self, value: Any) -> Any:
        return np.asarray(value, self.type)

    def read(self, stored: Any) -> Any:
        fits = isinstance(stored, np.ndarray) and (stored.dtype.name, stored.ndim) == (self.type, self.axes)
        _expect(fits, f"an array of {self.type} with {self.axes} axes")
        return stored


@dataclass(frozen=True)
class Nullable:
    inner: Codec

    def write(self, value: Any) -> Any:
        return None if value is None else self.inner.write(value)

    def read(self, stored: Any) -> Any:
        return None if stored is None else self.inner.read(stored)


@dataclass(frozen=True)
class ListOf:
    """Read as a tuple, since models never change."""

    inner: Codec

    def write(self, value: Any) -> Any:
        return [self.inner.write(item) for item in value]

    def read(self, stored: Any) -> Any:
        _expect(isinstance(stored, list), "a list")
        return tuple(map(self.inner.read, stored))


@dataclass(frozen=True)
class Nested:
    """One value, or lists of them to any depth, as some settings allow."""

    inner: Codec

    def write(self, value: Any) -> Any:
        is_one = np.isscalar(value) or getattr(value, "ndim", 1) == 0
        return self.inner.write(value) if is_one else ListOf(self).write(value)

    def read(self, stored: Any) -> Any:
        return ListOf(self).read(stored) if isinstance(stored, list) else self.inner.read(stored)


@dataclass(frozen=True)
class TextOr:
    inner: Codec

    def write(self, value: Any) -> Any:
        return value if isinstance(value, str) else self.inner.write(value)

    def read(self, stored: Any) -> Any:
        return stored if isinstance(stored, str) else self.inner.read(stored)


@dataclass(frozen=True)
class Converted:
    """A value that is changed before it is written, or after it is read."""

    inner: Codec
    writing: Callable[[Any], Any] = lambda value: value
    reading: Callable[[Any], Any] = lambda value: value

    def write(self, value: Any) -> Any:
        return self.inner.write(self.writing(value))

    def read(self, stored: Any) -> Any:
        return self.reading(self.inner.read(stored))


@dataclass(frozen=True)
class Keyed:
    """A tuple, stored with a key for each of its entries."""

    entries: Mapping[str, Codec]

    def write(self, value: Any) -> Any:
        return {key: codec.write(entry) for (key, codec), entry in zip(self.entries.items(), value, strict=True)}

    def read(self, stored: Any) -> Any:
        _expect(isinstance(stored, dict) and stored.keys() == self.entries.keys(), f"the keys {list(self.entries)}")
        return tuple(codec.read(stored[key]) for key, codec in self.entries.items())


@dataclass(frozen=True)
class Record:
    """An object of a class that takes its attributes as keywords.

    Attributes
    ----------
    entries
        The keys of the file.
    attributes
        The attribute behind a key, where the two differ. Renaming an attribute adds to this, and changes no file.
    """

    type: type
    entries: Mapping[str, Codec]
    attributes: Mapping[str, str] = dataclasses.field(default_factory=dict)

    def write(self, value: Any) -> Any:
        return Keyed(self.entries).write([getattr(value, name) for name in self.names])

    def read(self, stored: Any) -> Any:
        return self.type(**dict(zip(self.names, Keyed(self.entries).read(stored), strict=True)))

    @property
    def names(self) -> list[str]:
        return [self.attributes.get(key, key) for key in self.entries]


@dataclass(frozen=True)
class OneOf:
    """Any of several records, told apart by the key "kind"."""

    kinds: dict[str, Record]

    def write(self, value: Any) -> Any:
        for kind, record in self.kinds.items():
            if type(value) is record.type:
                return {"kind": kind, **record.write(value)}
        raise InputError(
            f"A model that holds a {type(value).__name__} cannot be saved; only phasecast's own methods can. "
            "Pickle it instead."
        )

    def read(self, stored: Any) -> Any:
        _expect(isinstance(stored, dict) and stored.get("kind") in self.kinds, f"a kind among {list(self.kinds)}")
        return self.kinds[stored["kind"]].read({key: entry for key, entry in stored.items() if key != "kind"})
