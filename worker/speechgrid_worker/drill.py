"""A job that only sleeps and adds up, for trying a cluster out and for testing the scheduler."""

import os
import time
from zlib import crc32

from speechgrid_shared.errors import InputError
from speechgrid_shared.results import Result, Task


def drill(task: Task) -> Result:
    """Params, all optional: `seconds` to sleep; `value`, to add to the inputs and the audio; `fault`."""
    time.sleep(task.params.get("seconds", 0))
    match task.params.get("fault"):
        case "error":
            raise RuntimeError("the drill asked for an error")
        case "bad input":
            raise InputError("the drill asked for bad input")
        case "crash":
            os._exit(70)
    if "value" not in task.params:
        return Result()
    import numpy as np

    total = task.params["value"] + sum(int(a["total"]) for arrays in task.inputs.values() for a in arrays)
    for open_audio in task.audio:
        with open_audio() as file:
            total += crc32(file.read())
    return Result(arrays={"total": np.array(total)}, headline={"total": total})
