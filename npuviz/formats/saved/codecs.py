"""Parts from which the format is described once, for writing and for reading. Reading trusts nothing."""

import operator
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from math import isfinite
from typing import Any, NamedTuple, NoReturn

import numpy as np

from npuviz.formats.saved.archive import Budget, Damaged, Packer
from npuviz.isa.dtypes import Array

_WIDTHS = (1, 2, 4, 8)
_KINDS: dict[type, str] = {list: "a list", dict: "an object", str: "text", bool: "true or false"}
_REQUIRED: Any = object()


class Writer:
    def __init__(self, pool: Packer) -> None:
        self.pool = pool
        self.budget = pool.budget
        self.shared: dict[str, list[Any]] = defaultdict(list)
        self.numbers: dict[tuple[str, Hashable], int] = {}


class Reader:
    def __init__(self, pool: Array, shared: Any, budget: Budget) -> None:
        self.pool = pool
        self.budget = budget
        self.shared = expect(shared, dict)
        self.made: dict[tuple[str, int], Any] = {}

    def bytes_at(self, offset: int, size_bytes: int) -> Array:
        if not 0 <= offset <= offset + size_bytes <= len(self.pool):
            raise Damaged(f"{size_bytes:,} bytes at {offset:,} lie outside the pool")
        return self.pool[offset : offset + size_bytes]


class Codec(NamedTuple):
    """Turns a value into JSON's types, and back."""

    write: Callable[[Any, Writer], Any]
    read: Callable[[Any, Reader], Any]


def refuse(data: Any, wanted: str) -> NoReturn:
    shown = _KINDS[type(data)] if isinstance(data, list | dict) else f"{data!r:.40}"
    raise Damaged(f"expected {wanted}, found {shown}")


def expect(data: Any, kind: type) -> Any:
    if type(data) is not kind:
        refuse(data, _KINDS[kind])
    return data


def whole(lowest: int, highest: int) -> Codec:
    def read(data: Any, _: Reader) -> Any:
        if type(data) is not int or not lowest <= data <= highest:
            refuse(data, f"a whole number from {lowest:,} to {highest:,}")
        return data

    return Codec(lambda value, _: int(value), read)


def one_of(*choices: Any) -> Codec:
    def read(data: Any, _: Reader) -> Any:
        return data if data in choices else refuse(data, f"one of {', '.join(map(repr, choices))}")

    return Codec(lambda value, _: value, read)


def _read_number(data: Any, _: Reader) -> Any:
    return data if type(data) in (int, float) and abs(data) < 1e12 else refuse(data, "a number")


TEXT = Codec(lambda value, _: str(value), lambda data, _: expect(data, str))
BOOL = Codec(lambda value, _: bool(value), lambda data, _: expect(data, bool))
COUNT = whole(0, 2**62)
INTEGER = whole(-(2**80), 2**80)  # a faulty kernel may give any 64-bit number, and we may have scaled it
NUMBER = Codec(lambda value, _: value if isinstance(value, int) else float(value), _read_number)


def optional(codec: Codec) -> Codec:
    return Codec(
        lambda value, writer: None if value is None else codec.write(value, writer),
        lambda data, reader: None if data is None else codec.read(data, reader),
    )


def many(codec: Codec, make: Callable[[list[Any]], Any] = tuple) -> Codec:
    write, read = codec
    return Codec(
        lambda values, writer: [write(value, writer) for value in values],
        lambda data, reader: make([read(item, reader) for item in expect(data, list)]),
    )


def row(*codecs: Codec) -> Codec:
    """A tuple of a fixed length."""

    def read(data: Any, reader: Reader) -> Any:
        if len(expect(data, list)) != len(codecs):
            raise Damaged(f"expected {len(codecs)} items, found {len(data)}")
        return tuple(codec.read(item, reader) for codec, item in zip(codecs, data, strict=True))

    return Codec(lambda values, writer: [c.write(v, writer) for c, v in zip(codecs, values, strict=True)], read)


def converted(codec: Codec, to_saved: Callable[[Any], Any], from_saved: Callable[[Any], Any]) -> Codec:
    return Codec(
        lambda value, writer: codec.write(to_saved(value), writer),
        lambda data, reader: from_saved(codec.read(data, reader)),
    )


def mapping(key: Codec, value: Codec) -> Codec:
    """Pairs in order, since the keys of a JSON object have no order and must be text."""
    return converted(many(row(key, value)), lambda given: given.items(), dict)


def set_of(codec: Codec) -> Codec:
    return converted(many(codec), sorted, frozenset)


def shared(name: str, codec: Codec) -> Codec:
    """Keep each distinct value once, in the document's list of this name, and refer to it by its place there."""

    def write(value: Hashable, writer: Writer) -> int:
        number = writer.numbers.get((name, value))
        if number is None:
            number = writer.numbers[name, value] = len(writer.shared[name])
            writer.shared[name].append(codec.write(value, writer))
        return number

    def read(data: Any, reader: Reader) -> Any:
        if type(data) is not int or (name, data) not in reader.made:
            items = expect(reader.shared.get(name, []), list)
            if type(data) is not int or not 0 <= data < len(items):
                refuse(data, f"the number of one of the {len(items):,} {name}")
            reader.made[name, data] = codec.read(items[data], reader)
        return reader.made[name, data]

    return Codec(write, read)


class Field(NamedTuple):
    codec: Codec
    default: Any = _REQUIRED  # what a file means by leaving it out. It is the format's, whatever the class says today.
    attribute: str = ""  # if not its name in the file


class Struct:
    """A class of ours as a JSON object. Keys that it does not know are ignored."""

    def __init__(
        self, make: Callable[..., Any], unsaved: Mapping[str, Any] | None = None, /, **fields: Codec | Field
    ) -> None:
        """`unsaved` names the attributes that a file does not hold, with what an opened run has in their place."""
        self.make = make
        self.unsaved = unsaved or {}
        given = {name: field if isinstance(field, Field) else Field(field) for name, field in fields.items()}
        self.fields = {name: field._replace(attribute=field.attribute or name) for name, field in given.items()}
        self.codec = Codec(self._write, self._read)

    def _write(self, value: Any, writer: Writer) -> dict[str, Any]:
        data = {}
        for name, (codec, default, attribute) in self.fields.items():
            item = value[attribute] if self.make is dict else getattr(value, attribute)
            if type(item) is not type(default) or item != default:
                data[name] = codec.write(item, writer)
        return data

    def _read(self, data: Any, reader: Reader) -> Any:
        expect(data, dict)
        values = {}
        for name, (codec, default, attribute) in self.fields.items():
            if name in data:
                try:
                    values[attribute] = codec.read(data[name], reader)
                except Damaged as error:
                    raise Damaged(f"{name}: {error}") from None
            elif default is _REQUIRED:
                raise Damaged(f"{name} is missing")
            else:
                values[attribute] = default
        return self.make(**values, **self.unsaved)


def plain(**fields: Codec | Field) -> Codec:
    """A dict with these keys."""
    return Struct(dict, **fields).codec


def tagged(**structs: Struct) -> Codec:
    """An object of one of several classes. Its key `kind` says which."""
    kinds = {struct.make: kind for kind, struct in structs.items()}
    tag = plain(kind=one_of(*structs))

    def write(value: Any, writer: Writer) -> Any:
        kind = kinds[type(value)]
        return {"kind": kind, **structs[kind].codec.write(value, writer)}

    return Codec(write, lambda data, reader: structs[tag.read(data, reader)["kind"]].codec.read(data, reader))


def _write_bytes(data: Array, writer: Writer) -> list[int]:
    return [writer.pool.add(np.ascontiguousarray(data).reshape(-1).view(np.uint8).data), data.nbytes]


_EXTENT = row(COUNT, COUNT)
BYTES = Codec(_write_bytes, lambda data, reader: reader.bytes_at(*_EXTENT.read(data, reader)))
_DIFFERENCES = plain(width=one_of(*_WIDTHS), differences=BYTES)


def _write_column(values: Array | Sequence[int], writer: Writer) -> Any:
    differences = np.diff(np.asarray(values, np.int64), prepend=np.int64(0))
    writer.budget.spend(differences.nbytes, "its tables")
    largest = max(int(differences.max(initial=0)), -1 - int(differences.min(initial=0)))
    width = next(width for width in _WIDTHS if largest < 1 << (8 * width - 1))
    return _DIFFERENCES.write({"width": width, "differences": differences.astype(f"<i{width}")}, writer)


def _read_column(data: Any, reader: Reader) -> Array:
    saved = _DIFFERENCES.read(data, reader)
    width, differences = int(saved["width"]), saved["differences"]
    if len(differences) % width:
        raise Damaged(f"{len(differences):,} bytes are not whole numbers of {width} bytes")
    reader.budget.spend(len(differences) // width * 8, "its tables")
    return np.cumsum(differences.view(f"<i{width}"), dtype=np.int64)


COLUMN = Codec(_write_column, _read_column)  # of int64. Its differences repeat with a kernel's loops, and deflate well.


def within(column: Array, lowest: int, highest: int, what: str) -> Array:
    if len(column) and not lowest <= column.min() <= column.max() <= highest:
        raise Damaged(f"{what} is not between {lowest:,} and {highest:,}")
    return column


def numbered(values: Iterable[Hashable]) -> tuple[list[Any], Array]:
    """Give the distinct values, and each value's place among them."""
    numbers: dict[Hashable, int] = defaultdict(lambda: len(numbers))
    index = np.fromiter(map(numbers.__getitem__, values), np.int64)
    return list(numbers), index


def indexed(codec: Codec) -> Codec:
    """What `numbered` gives."""
    parts = plain(distinct=codec, index=COLUMN)

    def checked(saved: dict[str, Any]) -> tuple[Any, Array]:
        return saved["distinct"], within(saved["index"], 0, len(saved["distinct"]) - 1, "an index")

    return converted(parts, lambda value: {"distinct": value[0], "index": value[1]}, checked)


def picked(distinct: Sequence[Any], index: Array) -> list[Any]:
    return list(map(distinct.__getitem__, index.tolist()))


def table(struct: Struct, item_bytes: int) -> Codec:
    """A long list of objects, field by field, since most fields have few distinct values."""
    fields = struct.fields
    columns = plain(
        count=COUNT,
        **{
            name: Field(indexed(many(field.codec)), _REQUIRED if field.default is _REQUIRED else None)
            for name, field in fields.items()
        },
    )

    def write(items: Sequence[Any], writer: Writer) -> Any:
        writer.budget.spend(len(items) * item_bytes, "its tables")
        found = {name: numbered(map(operator.attrgetter(field.attribute), items)) for name, field in fields.items()}
        kept = {name: None if column[0] == [fields[name].default] else column for name, column in found.items()}
        return columns.write({"count": len(items), **kept}, writer)

    def read(data: Any, reader: Reader) -> list[Any]:
        saved = columns.read(data, reader)
        count = saved.pop("count")
        reader.budget.spend(count * item_bytes, "its tables")
        if any(column and len(column[1]) != count for column in saved.values()):
            raise Damaged(f"the columns do not all have {count:,} items")
        same = {fields[name].attribute: fields[name].default for name, column in saved.items() if not column}
        same.update(struct.unsaved)
        varying = {fields[name].attribute: picked(*column) for name, column in saved.items() if column}
        rows = zip(*varying.values(), strict=True)
        return [struct.make(**same, **dict(zip(varying, values, strict=True))) for values in rows]

    return Codec(write, read)


def _write_scalar(value: Any, _: Writer) -> Any:
    return {"float": repr(value)} if isinstance(value, float) and not isfinite(value) else value


def _read_scalar(data: Any, _: Reader) -> Any:
    if data in ({"float": "nan"}, {"float": "inf"}, {"float": "-inf"}):
        return float(data["float"])
    return data if type(data) in (bool, int, float, str) else refuse(data, "a number or text")


SCALAR = Codec(_write_scalar, _read_scalar)
