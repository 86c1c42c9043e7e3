"""The report and the review queue on a million rows of generated history: `python -m benchmarks.report_scale DIR`."""

import os
import random
import sys
import time
from pathlib import Path

from parrotwatch import Workspace
from parrotwatch.report.queue import queue_page
from parrotwatch.report.selection import Selection
from parrotwatch.rows import item_key, make_match
from parrotwatch.storage import database, history

BATCHES, ROWS, FLAGGED, PICTURE_BYTES = 4, 250_000, 0.05, 3000


def record(workspace, batch, rows=ROWS):
    draw = random.Random(batch)
    with history.Entry(workspace.layout) as entry:
        for number in range(rows):
            id, p_value, content = f"sample-{number}", draw.random(), f"{draw.getrandbits(128):032x}"
            sources = [f"{draw.randrange(500_000):08}/FpDL6aryxz4AmrB_1" for _ in range(3)]
            subject = {"id": id, "path": f"{batch}.jsonl", "key": item_key(id, content)}
            row = subject | {"batch": batch, "detector": "match", "kind": "sketch", "extent": "whole", "line": number}
            row |= {"verdict": "edit" if p_value < FLAGGED else "novel", "flagged": p_value < FLAGGED}
            row |= {"p_value": p_value, "score": -10 * p_value, "false_alarm_rate": FLAGGED, "calibrated_on": 2000}
            row |= {"matches": [make_match(each, "corpus.jsonl", 1.0, 1.0, 1.0, [[1.0] * 3] * 2) for each in sources]}
            row |= {"reason": f"most like {sources[0]}; {p_value:.0%} of unrelated items match the corpus as well"}
            row |= {"content": content, "fingerprint": content[:9], "index_version": "0123456789ab"}
            entry.add("verdicts", [row | {"metadata": {"seed": str(number)}}])
            for role in ("output", "source", "overlay") if row["flagged"] else ():
                shown = {"job": "check", "role": role, "caption": role, "picture": draw.randbytes(PICTURE_BYTES)}
                entry.add("evidence", [subject | shown])
        entry.commit()


def in_a_process(folder, *arguments):
    """Its CPU seconds and its peak memory in MB."""
    command = [sys.executable, "-m", "parrotwatch", "-C", str(folder), *arguments]
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ, file_actions=quiet), 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


if __name__ == "__main__":
    folder, batches = Path(sys.argv[1]), [f"step-{number}" for number in range(BATCHES)]
    if not folder.exists():
        folder.mkdir(parents=True)
        (folder / "params.yaml").touch()
        for batch in batches:
            record(Workspace(folder), batch)
            in_a_process(folder, "sql", "SELECT 1")  # which takes the batch into the database, as `check` does
    for name, options in (("report", []), ("report, comparing the batches", [f"--batch={each}" for each in batches])):
        seconds, megabytes = in_a_process(folder, "report", *options)
        size = (folder / "report.html").stat().st_size / 1e6
        print(f"{name}: {size:.1f} MB, {seconds:.1f} CPU s, {megabytes:,.0f} MB of memory")
    start = time.perf_counter()
    record(Workspace(folder), "one-more", 1000)
    database.refresh(Workspace(folder).layout)
    print(f"recording 1,000 more: {time.perf_counter() - start:.2f} s")
    start = time.process_time()
    queue_page(Workspace(folder).layout, Selection(states=["open"]), 0, 20)
    print(f"a page of the review queue: {time.process_time() - start:.1f} CPU s")
