"""One block under `corpora:`."""

from typing import Any, Literal

from pydantic import Field, ValidationError, field_validator

from speechgrid_coordinator.settings import ExistingPath, Settings, Several
from speechgrid_shared.errors import InputError

LayoutName = Literal[
    "pattern",
    "timit",
    "kaldi",
    "lhotse",
    "common-voice",
    "librispeech",
    "libritts",
    "vctk",
    "ljspeech",
    "arctic",
    "sphinx",
    "json-manifest",
    "manifest",
    "labelled",
    "word-folders",
]


class CorpusSettings(Settings):
    """Where a corpus is, and which part of it to use."""

    path: ExistingPath
    """The corpus's folder, or its manifest file."""
    alignments: ExistingPath | None = None
    """A folder or file of TextGrid, CTM or HTK labels. By default those inside `path`."""
    pattern: str | None = None
    """How file names give the fields, such as "{word}_{speaker}_{take}.wav"."""
    layout: LayoutName | None = None
    """By default recognised from the files."""
    dictionary: ExistingPath | None = None
    """The corpus's pronunciations. By default a dictionary inside `path`, then CMUdict."""
    encoding: str = "utf-8"
    """The encoding of the corpus's text files, such as latin-1. By default UTF-8 or UTF-16."""
    sample_rate: int | None = Field(None, ge=2000, le=384_000)
    """The rate to use; files far below it are bad. By default the lowest but for a few files, up to 16000."""
    include: dict[str, Several[str]] = Field({})
    """Use only the recordings that have one of these values in every field named, such as {sex: f}."""
    exclude: dict[str, Several[str]] = Field({})
    """Leave out the recordings that have one of these values in any field named."""
    skip_bad: bool = False
    """Leave out bad recordings and count them. By default they stop the run."""
    word_tier: Several[str] | None = None
    """The TextGrid tier of the words, or one for each speaker. By default found by name."""
    phone_tier: str | None = None
    """The TextGrid tier of the phones. By default found by name."""
    sa_sentences: bool = False
    """TIMIT: keep SA1 and SA2, which every speaker reads."""

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except (LookupError, ValueError):
            raise ValueError(f"'{encoding}' is not a text encoding; try latin-1 or cp1250") from None
        return encoding


def from_options(**options: Any) -> CorpusSettings:
    """A corpus's settings as the command line gave them."""
    try:
        return CorpusSettings.model_validate({key: value for key, value in options.items() if value})
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{first['loc'][0]}: {first['msg'].removeprefix('Value error, ')}") from None
