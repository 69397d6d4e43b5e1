"""YAML as plain dicts, lists and text, with the line of everything in it.

No scalar is given a type here, so `no`, `on`, `null` and `007` reach the settings as they were typed.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from speechgrid_coordinator.corpora.files import decode
from speechgrid_coordinator.settings import caseless, loosely
from speechgrid_shared.errors import InputError

MAX_BYTES = 256 * 1024
MAX_DEPTH = 20
MAX_ALIASES = 500
MAX_VALUES = 20_000  # with every alias written out

Key = str | int


@dataclass(frozen=True)
class Node:
    value: "str | list[Node] | dict[str, Node] | None"
    line: int | None = None

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items()}
        return [node.plain() for node in self.value] if isinstance(self.value, list) else self.value

    def children(self) -> "Iterable[tuple[Key, Node]]":
        if isinstance(self.value, dict):
            return self.value.items()
        return enumerate(self.value) if isinstance(self.value, list) else ()

    def child(self, key: Key) -> "Node | None":
        alike = {name: node for name, node in self.children() if loosely(str(name)) == loosely(str(key))}
        return alike.get(key) or next(iter(alike.values()), None)


@dataclass(frozen=True)
class Document:
    root: Node
    file: Path | None = None
    faults: list[InputError] = field(default_factory=list)  # those that did not stop the reading

    def error(self, message: str, keys: Iterable[Key] = ()) -> InputError:
        """An error at the deepest of `keys` that the user wrote: shorthands leave some out."""
        node, names = self.root, []
        for key in keys:
            if child := node.child(key):
                names += [str(key)] if isinstance(node.value, dict) else []
                node = child
        return InputError(f"{'.'.join(names)}: {message}" if names else message, self.file, node.line)


def read(file: Path) -> Document:
    text = _with_spaces(_text(file), file)
    reader = _Reader(YAML(typ="safe", pure=True).parse(text), file)
    try:
        return Document(reader.document(), file, reader.faults)
    except MarkedYAMLError as error:
        raise _syntax_error(error, file) from None
    except (
        AssertionError,
        OverflowError,
        ValueError,
    ) as error:  # the parser's, at `%YAML 1.3` or "\U99999999"
        raise InputError(f"not valid YAML: {error}", file) from None
    except ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise InputError(
            f"not valid YAML: it holds the character U+{error.character:04X}", file, line
        ) from None


def from_python(value: Any, depth: int = 0) -> Node:
    """What a file with the same content would have given."""
    if depth > MAX_DEPTH:
        raise InputError(f"the settings are nested more than {MAX_DEPTH} deep")
    if isinstance(value, Mapping):
        return Node({str(key): from_python(item, depth + 1) for key, item in value.items()})
    if isinstance(value, Iterable) and not isinstance(value, str):
        return Node([from_python(item, depth + 1) for item in value])
    return Node(None if value is None else str(value))


def _text(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", file) from None
    if len(content) > MAX_BYTES:
        raise InputError(f"an experiment file may hold at most {MAX_BYTES // 1024} KiB", file)
    return decode(content, file)


def _with_spaces(text: str, file: Path) -> str:
    """YAML forbids tabs, but they are unambiguous unless other lines are indented with spaces."""
    text = re.sub(
        r"(?m)(^|:)[ \xa0]+", lambda gap: gap[0].replace("\xa0", " "), text
    )  # as pasted from a page
    tabbed, spaced = (re.search(rf"^{indent}[ \t]*[^\s#]", text, re.MULTILINE) for indent in ("\t", " "))
    if tabbed and spaced:
        line = text.count("\n", 0, tabbed.start()) + 1
        raise InputError("this line is indented with a tab and others with spaces; use spaces", file, line)
    return text.replace("\t", "  ")


def _syntax_error(error: MarkedYAMLError, file: Path) -> InputError:
    mark, context = error.problem_mark, error.context or ""
    if "flow" in context or "quoted" in context or "simple key" in context:
        mark = error.context_mark or mark  # where the bracket or the quote was opened
    hints = {
        "mapping values are not allowed": "check the indentation, and the colon and space of the line above",
        "expected <block end>": 'check the indentation, and put text that starts with { or [ in "quotes"',
        "could not find expected ':'": "a key is followed by a colon and a space",
        "unknown escape character": "write paths with / and not \\",
        "cannot start any token": 'put text that starts with it in "quotes"',
    }
    hint = "".join(f"; {hint}" for symptom, hint in hints.items() if symptom in error.problem)
    where = f" {context}" if context.startswith("while") else ""
    return InputError(f"not valid YAML: {error.problem}{where}{hint}", file, mark.line + 1)


class _Reader:
    """Builds nodes from the parser's events, so that a limit stops the parser where it is passed."""

    def __init__(self, stream: Iterator[Any], file: Path):
        self._events, self._file = stream, file
        self._anchors: dict[str, Node] = {}
        self._aliases = self._values = 0
        self.faults: list[InputError] = []

    def document(self) -> Node:
        nodes = (self._node(event, 0) for event in self._events if isinstance(event, events.NodeEvent))
        filled = (node for node in nodes if node.value is not None)
        root = next(filled, Node(None))
        if second := next(filled, None):
            raise InputError("a second YAML document starts here; remove the '---'", self._file, second.line)
        return root

    def _node(self, event: Any, depth: int) -> Node:
        line = event.start_mark.line + 1
        if isinstance(event, events.AliasEvent):
            return self._alias(event.anchor, depth, line)
        self._count(depth, line)
        if event.ctag is not None:
            raise InputError(
                'YAML tags are not used; put text that starts with ! in "quotes"', self._file, line
            )
        if isinstance(event, events.ScalarEvent):
            node = Node(event.value if event.value or event.style else None, line)
        elif isinstance(event, events.SequenceStartEvent):
            node = Node(list(self._members(depth)), line)
        else:
            node = Node(self._mapping(self._members(depth)), line)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _members(self, depth: int) -> Iterator[Node]:
        while not isinstance(event := next(self._events), events.CollectionEndEvent):
            yield self._node(event, depth + 1)

    def _mapping(self, members: Iterator[Node]) -> dict[str, Node]:
        own: dict[str, tuple[str, Node]] = {}
        merged: dict[str, tuple[str, Node]] = {}
        for key, value in zip(members, members, strict=True):
            if not isinstance(key.value, str):
                raise InputError(
                    'a key must be text; put text that starts with { in "quotes"', self._file, key.line
                )
            if key.value == "<<":
                merged = self._merged(value) | merged
            elif first := own.get(caseless(key.value)):
                message = f"'{key.value}' is given twice; '{first[0]}' is on line {first[1].line}"
                self.faults.append(InputError(message, self._file, key.line))
            else:
                own[caseless(key.value)] = key.value, Node(value.value, key.line)
        return dict((merged | own).values())

    def _merged(self, source: Node) -> dict[str, tuple[str, Node]]:
        entries: dict[str, tuple[str, Node]] = {}
        for block in reversed(source.value) if isinstance(source.value, list) else [source]:
            if not isinstance(block.value, dict):
                raise InputError("'<<' merges only blocks of keys", self._file, source.line)
            entries |= {caseless(key): (key, node) for key, node in block.value.items()}
        return entries

    def _alias(self, name: str, depth: int, line: int) -> Node:
        self._aliases += 1
        if self._aliases > MAX_ALIASES:
            raise InputError(f"an experiment file may use at most {MAX_ALIASES} aliases", self._file, line)
        if name not in self._anchors:
            raise InputError(f"no block above this line is anchored as &{name}", self._file, line)
        self._count_copy(self._anchors[name], depth, line)
        return self._anchors[name]

    def _count_copy(self, node: Node, depth: int, line: int) -> None:
        self._count(depth, line)
        for _, child in node.children():
            self._count_copy(child, depth + 1, line)

    def _count(self, depth: int, line: int) -> None:
        self._values += 1
        if depth > MAX_DEPTH:
            raise InputError(f"an experiment file may be nested at most {MAX_DEPTH} deep", self._file, line)
        if self._values > MAX_VALUES:
            message = f"an experiment file may hold at most {MAX_VALUES:,} values, with aliases written out"
            raise InputError(message, self._file, line)
