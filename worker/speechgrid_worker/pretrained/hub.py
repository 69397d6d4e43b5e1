"""A model's files, from a folder or from the Hugging Face Hub, and their digest."""

import hashlib
import os
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from speechgrid_shared.errors import InputError
from speechgrid_worker.pretrained.description import family_of
from speechgrid_worker.pretrained.extras import needing
from speechgrid_worker.pretrained.files import SETTINGS, WEIGHTS, adapter_name, model_files

SETTLED_SECONDS = 3  # a file changed more lately could change again within one tick of its clock


class Located(NamedTuple):
    folder: Path
    digest: str  # of the weights, the configuration and the tokenizer


def locate(name_or_folder: str, base: Path = Path(), *, language: str | None = None) -> Located:
    """A folder under `base`, or else NAME[@REVISION] on the Hub. `language` names an MMS model's adapter."""
    folder = (base / Path(name_or_folder).expanduser()).absolute()
    if folder.is_file():
        raise InputError("is a file; name the folder that holds the model's config.json", folder)
    if not folder.is_dir():
        folder = _download(name_or_folder, language)
    family_of(folder)
    listing = [f"{file.name} {_remembered_digest(file)}" for file in model_files(folder, language)]
    return Located(folder, hashlib.sha256("\n".join(listing).encode()).hexdigest()[:32])


def _download(name: str, language: str | None) -> Path:
    with needing("pretrained"):
        from huggingface_hub import errors, snapshot_download
        from huggingface_hub.utils import disable_progress_bars

    repository, _, revision = name.partition("@")

    def fetch(*patterns: str) -> Path:
        with disable_progress_bars():
            return Path(snapshot_download(repository, revision=revision or None, allow_patterns=[*patterns]))

    try:
        family_of(fetch("config.json"))  # before gigabytes of some other kind of model are fetched
        return fetch(*SETTINGS, *WEIGHTS, *([adapter_name(language)] if language else []))
    except InputError as error:
        raise InputError(error.message, name) from None
    except errors.HFValidationError:
        cause = "is neither a folder nor a Hugging Face name such as openai/whisper-tiny"
    except errors.GatedRepoError:
        cause = "is gated: accept its terms on Hugging Face, and log in with `hf auth login`"
    except errors.RevisionNotFoundError:
        cause = f"has no revision '{revision}'"
    except errors.RepositoryNotFoundError:
        cause = "is not a folder, and Hugging Face has no public model of that name"
    except OSError as error:
        reason = str(error.__cause__ or error).strip().partition("\n")[0]
        cause = f"is not a folder or in the Hugging Face cache; check its name and the network ({reason})"
    raise InputError(f"the model '{name}' {cause}")


def _remembered_digest(file: Path) -> str:
    try:
        status = file.stat()
        # No program can set ctime, so a copy that restores the size and mtime is still noticed.
        stamp = f"{status.st_dev}-{status.st_ino}-{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        note = home / "speechgrid" / "model-digests" / stamp
        with suppress(OSError):
            return note.read_text()
        settled = time.time() - status.st_ctime > SETTLED_SECONDS
        with file.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", file) from None
    if settled:
        with suppress(OSError):  # a read-only home costs only time
            note.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=note.parent, delete=False) as draft:
                draft.write(digest)
            Path(draft.name).replace(note)
    return digest
