"""The handlers of drills."""

import os
import time
from zlib import crc32

from speechgrid_shared.errors import InputError
from speechgrid_shared.kinds.drill import Drill
from speechgrid_shared.results import Result
from speechgrid_shared.store import Store


def drill(params: Drill, store: Store) -> Result:
    time.sleep(params.seconds)
    match params.fault:
        case "error":
            raise RuntimeError("the drill asked for an error")
        case "bad input":
            raise InputError("the drill asked for bad input")
        case "crash":
            os._exit(70)
    if params.value is None:
        return Result()
    import numpy as np

    total = params.value + sum(_total(source.key, store) for source in params.inputs)
    files = store.audio_files(params.audio) if params.audio else {}
    for digest in params.digests:
        with store.open_audio(files[digest]) as file:
            total += crc32(file.read())
    return Result(arrays={"total": np.array(total)}, headline={"total": total})


def listing(params: Drill, store: Store) -> Result:
    return Result(summary={"keys": [source.key for source in params.inputs]})


def _total(key: str, store: Store) -> int:
    return sum(int(store.arrays(each)["total"]) for each in store.summary(key).get("keys", [key]))
