"""Run as a program: a command that is killed, or finds the disk full, at each point in turn.

It is given the fate, the command, and copies of one study. The first copy is run whole, to count
the points. Each run is a fork of this process, which has imported everything and computed nothing.
"""

import errno
import json
import os
import signal
import sys
from itertools import count
from multiprocessing import RawValue

import tutorlens.present.report  # noqa: F401
from tutorlens.cli import main
from tutorlens.quality import gate, validator
from tutorlens.steps.stages import running  # noqa: F401
from tutorlens.store.bucket import Bucket

ON_DISK = {"os.rename", "os.link", "os.mkdir", "os.symlink", "os.remove", "os.rmdir"}
reached = RawValue("i")


def run_until(command, study, point, fate):
    """The exit status of a run that meets its fate at its `point`th change to the study."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    signal.alarm(300)
    os.dup2(2, 1)
    changes, request = count(1), Bucket._request

    def change():
        reached.value = number = next(changes)
        if number == point and fate == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if number == point:
            raise OSError(errno.ENOSPC, "No space left on device")

    def counted_request(bucket, doing, *more):
        if doing not in {"Reading", "Listing"}:
            change()
        return request(bucket, doing, *more)

    if study.startswith("s3://"):
        Bucket._request = counted_request
    else:
        sys.addaudithook(lambda event, _: event in ON_DISK and change())
    try:
        main([command[0], study, *command[1:]])
    except SystemExit as end:
        os._exit(end.code or 0)


def run_all(fate, command, whole, *studies):
    gate.failures = lambda *_: []
    validator.may_start_processes = lambda: False
    assert run_until(json.loads(command), whole, 0, fate) in {0, 3}
    # Closer together towards the end, where the commit is made and published.
    shares = (1 - (number / len(studies)) ** 1.5 for number in range(len(studies)))
    points = [max(1, int(reached.value * share)) for share in shares]
    fates = zip(studies, points, strict=True)
    print(json.dumps([run_until(json.loads(command), *each, fate) for each in fates]))


run_all(*sys.argv[1:])
