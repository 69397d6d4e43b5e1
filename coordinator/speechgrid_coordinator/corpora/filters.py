"""A corpus's `include` and `exclude`."""

from collections.abc import Collection, Iterable, Mapping

from speechgrid_coordinator.corpora.entry import Entry
from speechgrid_coordinator.corpora.selection import ALWAYS, Selection, comparable, field_value
from speechgrid_coordinator.corpora.settings import CorpusSettings
from speechgrid_shared.errors import InputError, suggestion


class Filters:
    def __init__(self, settings: CorpusSettings, ignoring: Collection[str] = ()):
        """`ignoring` names the fields whose values are not yet known."""
        self._corpus = settings.path
        self._named = [*settings.include.items(), *settings.exclude.items()]
        include, exclude = (
            {field: values for field, values in each.items() if field.lower() not in ignoring}
            for each in (settings.include, settings.exclude)
        )
        self._wanted = Selection(include)
        self._unwanted = [Selection({field: values}) for field, values in exclude.items()]

    def __bool__(self) -> bool:
        return bool(self._named)

    def accepts(self, entry: Entry) -> bool:
        return self._wanted.accepts(entry) and not any(each.accepts(entry) for each in self._unwanted)

    def seen(self, entries: Collection[Entry], others: int | None = None) -> dict[str, list[str]]:
        """The values in each field filtered on: those that a filter names, and so many `others`."""
        seen: dict[str, list[str]] = {}
        for field, values in self._named:
            named = {comparable(field, value) for value in values}
            present = sorted({value for entry in entries if (value := field_value(entry, field)) is not None})
            matched = [value for value in present if comparable(field, value) in named]
            seen.setdefault(field, []).extend([*matched, *present[:others]])
        return seen

    def check(self, seen: Collection[Mapping[str, list[str]]], fields: Iterable[str]) -> None:
        """A misspelt filter would quietly keep what was meant to go."""
        for field, values in self._named:
            present = {value for each in seen for value in each.get(field, ())}
            if not present:
                known = [*ALWAYS, *sorted(fields)]
                problem = f"has no field '{field}' to filter on, only {', '.join(known)}"
                raise InputError(problem + suggestion(field, known), self._corpus)
            known_values = {comparable(field, value) for value in present}
            for value in values:
                if comparable(field, value) not in known_values:
                    problem = f"has no recording whose {field} is '{value}'"
                    raise InputError(problem + suggestion(value, present), self._corpus)
