"""Named arrays in one file: their bytes end to end, then a JSON index with a checksum for each.

Unlike .npz, one array is read straight into its memory, with no file kept open between reads.
"""

import json
from typing import IO, TYPE_CHECKING, Any, NamedTuple
from zlib import crc32

from speechgrid_shared.results import Arrays

if TYPE_CHECKING:
    import numpy as np


class Place(NamedTuple):
    offset: int
    checksum: int
    dtype: Any  # as .npy describes it
    shape: list[int]


def pack(arrays: Arrays) -> tuple[list[memoryview], bytes]:
    """The arrays' bytes, uncopied, and the index that follows them."""
    import numpy as np

    chunks, index, offset = [], {}, 0
    for name, values in arrays.items():
        array = np.asarray(values, order="C")
        if array.dtype.hasobject:
            raise TypeError(f"array '{name}' holds Python objects, which the store does not keep")
        chunks.append(_bytes_of(array))
        dtype = np.lib.format.dtype_to_descr(array.dtype)
        index[name] = Place(offset, crc32(chunks[-1]), dtype, list(array.shape))
        offset += array.nbytes
    return chunks, json.dumps(index).encode()


def parse_index(index: bytes) -> dict[str, Place]:
    return {name: Place(*place) for name, place in json.loads(index).items()}


def read_array(file: IO[bytes], place: Place) -> "np.ndarray | None":
    """None if the bytes are not those that were written."""
    import numpy as np

    array = np.empty(place.shape, np.lib.format.descr_to_dtype(place.dtype))
    content = _bytes_of(array)
    file.seek(place.offset)
    filled = file.readinto(content)  # type: ignore[attr-defined]
    return array if filled == array.nbytes and crc32(content) == place.checksum else None


def _bytes_of(array: "np.ndarray") -> memoryview:
    return array.reshape(-1).view("uint8").data
