"""`check` of large files of generated sketches, from the command line: `python -m benchmarks.streaming [COUNT]`."""

import subprocess
import sys
import time
from itertools import islice

from benchmarks import scale

CORPUS, MATCHED, RECORDED = 20_000, 30_000, 3_000
CHECK = "parrotwatch", "check", "--format", "jsonl"


def first_row(folder, queries):
    start = time.perf_counter()
    with subprocess.Popen([*CHECK, queries], cwd=folder, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        seconds = time.perf_counter() - start
        process.terminate()
    return seconds


def write_queries(name, files, count):
    with (path := scale.HOME / f"{name}.jsonl").open("wb") as joined:
        joined.writelines(islice((line for file in files for line in file.read_bytes().splitlines(True)), count))
    return path


def memory(folder, count):
    many = write_queries("many", scale.corpus_files(count), count)
    print(f"The first of {count:,} rows comes after {first_row(folder, many):.1f} s.", flush=True)
    for detector, asked in (("hash", count), ("match", min(count, MATCHED))):
        queries = write_queries(detector, scale.corpus_files(count), asked) if asked < count else many
        seconds, peak = scale.measured(folder, *CHECK, queries, "--detector", detector)
        print(f"{asked:,} take {seconds:.0f} s and {1000 * peak:.0f} MB with `{detector}`.", flush=True)


def evidence(folder, count):
    for name, files in (("copies", scale.corpus_files(CORPUS)), ("unseen", scale.corpus_files(count)[1:])):
        command = *CHECK, write_queries(name, files, RECORDED)
        plain, recorded = (scale.measured(folder, *command, *options)[0] for options in ((), ("--batch", name)))
        print(f"{RECORDED:,} {name} take {plain:.1f} s, and {recorded:.1f} s with --batch.", flush=True)


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    scale.reproduce(folder := scale.workspace(CORPUS, fresh=True), "index")
    memory(folder, count)
    evidence(folder, count)
