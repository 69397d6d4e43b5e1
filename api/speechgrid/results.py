"""One experiment's tables, per-word scores and models."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

from speechgrid.model import Model
from speechgrid_coordinator.exhibits.findings import Findings
from speechgrid_coordinator.models.stored import Source, model_cell, stored_model
from speechgrid_shared.errors import InputError

if TYPE_CHECKING:
    import dask.dataframe as dd
    import pandas as pd


class Results:
    """Everything is read from the store when it is first asked for."""

    def __init__(self, source: Source):
        record = source.experiment
        self.name, self.kind = record.name, record.kind
        self.settings: dict[str, Any] = record.settings  # with every default filled in
        self._source = source

    @property
    def table(self) -> "pd.DataFrame":
        """The main table: table.csv."""
        if "table" not in self.tables:
            raise InputError(" ".join(self.notes))
        return self.tables["table"]

    @property
    def tables(self) -> dict[str, "pd.DataFrame"]:
        """Every table, by the name of its CSV file."""
        return self._findings.tidy

    @property
    def notes(self) -> list[str]:
        """What a reader of the tables needs to know, such as how the data was split."""
        return [*self._findings.failures, *self._findings.notes]

    @property
    def headline(self) -> str:
        """What the experiment found, in a few sentences."""
        return " ".join(self._findings.headline)

    def words(self) -> "dd.DataFrame":
        """A row for each scored word under each model, with that model's labels and the corpus's fields."""
        from speechgrid_coordinator.statistics.scores import tables_of, word_frame

        store = self._source.store
        return word_frame(tables_of(self._source.outcome, store), store)

    def model(self, *, all_data: bool = False, **labels: object) -> Model:
        """The first trained model with these labels, such as task and mixtures, or recogniser and fold.

        With `all_data`, it is trained again on the whole corpus, with the settings that the folds chose.
        """
        if not all_data:
            return Model(stored_model(self._source, model_cell(self._source, labels)))
        from speechgrid_coordinator.grid import Options
        from speechgrid_coordinator.models.retraining import trained_on_all_data

        return Model(trained_on_all_data(self._source, labels, Options(title="Python", progress=False)))

    def __repr__(self) -> str:
        return f"<Results of {self.name} ({self.kind})>"

    def _repr_html_(self) -> str:
        """What a notebook shows: the main tables and the figures."""
        from speechgrid_coordinator.exhibits.drawing import rendered
        from speechgrid_coordinator.report.page import Section, as_notebook_html

        pictures = {figure.name: rendered(figure, vectors=False)["png"] for figure in self._findings.figures}
        return as_notebook_html(Section(self.name, self.kind, self._findings, pictures))

    @cached_property
    def _findings(self) -> Findings:
        from speechgrid_coordinator.report.summarising import findings_of

        return findings_of(self._source.experiment, self._source.store)
