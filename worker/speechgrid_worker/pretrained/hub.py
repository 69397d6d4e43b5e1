"""A model's files, from a folder or from the Hugging Face Hub, and their digest."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from speechgrid_shared.errors import InputError
from speechgrid_shared.jobs import digest
from speechgrid_shared.remembering import remembered
from speechgrid_worker.pretrained.description import family_of
from speechgrid_worker.pretrained.extras import needing
from speechgrid_worker.pretrained.files import SETTINGS, WEIGHTS, adapter_name, model_files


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
    digests = remembered(_sha256, dict.fromkeys(model_files(folder, language), ()), "models")
    if errors := [each for each in digests.values() if isinstance(each, InputError)]:
        raise errors[0]
    return Located(folder, digest("\n".join(f"{file.name} {own}" for file, own in digests.items()).encode()))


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


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
