import re
from pathlib import Path

import pytest
import redis

from tests.grid.rig import PROGRAMS, drill, family, free_ports, is_dead


def test_the_one_machine_script_runs_jobs_behind_a_password_and_leaves_nothing(rig, repository, run):
    rig.environment["PATH"] = f"{PROGRAMS}:{rig.environment['PATH']}"
    (port,) = free_ports(1)
    script = rig.start(repository / "deploy" / "local-cluster", 1, port)
    rig.expect(script, "first run")
    secret = Path(re.search(r"first run: \. (.*)", rig.output(script))[1])
    assert run(drill(1), broker=secret.read_text().strip().partition("=")[2]).ran == 1
    with pytest.raises(redis.AuthenticationError):
        redis.Redis("127.0.0.1", port).ping()
    processes = family(script)
    script.terminate()
    script.wait(30)
    assert all(map(is_dead, processes))
    assert not secret.exists()
