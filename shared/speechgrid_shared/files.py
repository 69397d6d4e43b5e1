"""The few file operations that the store needs, on a folder or in a bucket."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple, TypeVar
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from speechgrid_shared.errors import InputError

T = TypeVar("T")
Chunks = Iterable[bytes | memoryview]


class StoreUnavailable(InputError):
    """The store is full, read-only or out of reach. It is no fault of a job, and may pass."""


class Entry(NamedTuple):
    name: str
    size: int
    modified: float


class Folder:
    """A local or network folder. It does without fsspec, which takes longer to import than many jobs run."""

    shared_disk = True

    def __init__(self, path: str):
        self._root = Path(path).expanduser().absolute()  # links stay: workers may mount it only so
        self.url = str(self._root)

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        with _reaching(self.url, OSError), (self._root / name).open("rb") as file:
            yield file

    def read(self, name: str) -> bytes:
        with self.open(name) as file:
            return file.read()

    def size(self, name: str) -> int:
        with _reaching(self.url, OSError):
            return (self._root / name).stat().st_size

    def write(self, name: str, chunks: Chunks) -> None:
        path = self._root / name
        partial = path.with_name(f"{path.name}.{os.urandom(8).hex()}.partial")
        try:
            if not path.parent.is_dir():
                path.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("wb") as file:
                file.writelines(chunks)
            partial.replace(path)
        except OSError as error:
            with suppress(OSError):
                partial.unlink()
            raise StoreUnavailable(f"cannot write to the store: {error.strerror}", self.url) from None

    def remove(self, name: str) -> None:
        with _reaching(self.url, OSError):
            (self._root / name).unlink(missing_ok=True)

    def below(self, folder: str) -> Iterator[Entry]:
        for path in (self._root / folder).rglob("*"):
            with suppress(FileNotFoundError):
                if path.is_file():
                    status = path.stat()
                    yield Entry(str(path.relative_to(self._root)), status.st_size, status.st_mtime)

    def refresh(self, folders: Iterable[str]) -> None:
        """NFS remembers a failed look-up until it sees the folder change. Opening one makes it look."""
        for folder in folders:
            with suppress(OSError):
                os.close(os.open(self._root / folder, os.O_RDONLY))

    def each(self, operation: Callable[[str], T], names: Iterable[str]) -> list[T]:
        return [operation(name) for name in names]


class Bucket:
    """An S3-compatible store. Its address names the endpoint; the keys stay in each machine's environment."""

    shared_disk = False

    def __init__(self, url: str):
        parts = urlsplit(url)
        query = dict(parse_qsl(parts.query))
        environment = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
        endpoint = query.pop("endpoint_url", environment)
        if query or "@" in parts.netloc + (endpoint or ""):
            raise InputError(
                "a store's address is s3://BUCKET/PREFIX?endpoint_url=URL and no more, as it is sent to "
                "workers; put keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
            )
        try:
            from s3fs import S3FileSystem
        except ImportError:
            raise InputError("an S3 store needs the s3 extra: pip install '.[s3]'") from None
        self._root = (parts.netloc + parts.path).rstrip("/")
        self.url = f"s3://{self._root}"
        if endpoint:
            self.url += "?" + urlencode({"endpoint_url": endpoint}, safe=":/")
        self._s3 = S3FileSystem(
            endpoint_url=endpoint,
            use_listings_cache=False,
            skip_instance_cache=True,
            config_kwargs={"retries": {"max_attempts": 1}, "max_pool_connections": 32},
        )
        self._s3.retries = 2  # the scheduler tries again, and says why it waits

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        path = f"{self._root}/{name}"
        with _reaching(self.url, Exception), self._s3.open(path, cache_type="none") as file:
            yield file

    def read(self, name: str) -> bytes:
        with _reaching(self.url, Exception):
            return bytes(self._s3.cat_file(f"{self._root}/{name}"))

    def size(self, name: str) -> int:
        with _reaching(self.url, Exception):
            return int(self._s3.size(f"{self._root}/{name}"))

    def write(self, name: str, chunks: Chunks) -> None:
        content = b"".join(chunks)
        try:
            self._s3.pipe_file(f"{self._root}/{name}", content)
        except Exception as error:
            raise StoreUnavailable(f"cannot write to the store: {error}", self.url) from None

    def remove(self, name: str) -> None:
        with _reaching(self.url, Exception):
            self._s3.rm_file(f"{self._root}/{name}")

    def below(self, folder: str) -> Iterator[Entry]:
        try:
            found = self._s3.find(f"{self._root}/{folder}/", detail=True)
        except Exception as error:  # a missing bucket too
            raise StoreUnavailable(f"cannot list the store: {error}", self.url) from None
        for path, info in found.items():
            if info["type"] == "file":
                yield Entry(
                    path.removeprefix(f"{self._root}/"), info["size"], info["LastModified"].timestamp()
                )

    def refresh(self, folders: Iterable[str]) -> None:
        """A bucket remembers nothing."""

    def each(self, operation: Callable[[str], T], names: Iterable[str]) -> list[T]:
        """Many at once, since each is mostly a wait for the network."""
        from concurrent.futures import ThreadPoolExecutor

        threads = ThreadPoolExecutor(32)
        try:
            return list(threads.map(operation, names))
        finally:
            threads.shutdown(wait=False, cancel_futures=True)


Files = Folder | Bucket


def files_at(url: str) -> Files:
    scheme, separator, rest = url.partition("://")
    if not separator:
        return Folder(url)
    if scheme == "file":
        return Folder(unquote(rest))
    if scheme == "s3":
        return Bucket(url)
    raise InputError(f"a store is a folder or an s3:// address, not {scheme}://")


@contextmanager
def _reaching(url: str, trouble: type[Exception]) -> Iterator[None]:
    """Tell a file that is absent from a store that is out of reach."""
    try:
        yield
    except FileNotFoundError:
        raise
    except trouble as error:
        raise StoreUnavailable(f"cannot reach the store: {error}", url) from None
