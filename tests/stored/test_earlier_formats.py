"""Each archive is a workspace that an earlier format's release indexed and checked, with the answers that it gave."""

import json
import tarfile
from pathlib import Path

import pytest

from parrotwatch import Workspace
from parrotwatch.storage.files import FORMAT_VERSION


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION))
def test_an_earlier_formats_index_gives_its_old_answers_and_its_history_grows(tmp_path, version):
    with tarfile.open(Path(__file__).with_name(f"format-{version}.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    expected = [json.loads(line) for line in (tmp_path / "answers.jsonl").read_text().splitlines()]
    workspace = Workspace(tmp_path)
    for row, old in zip(workspace.check(tmp_path / "queries", batch="second"), expected, strict=True):
        assert row | {"path": old["path"]} == old
    batches = workspace.sql("SELECT batch, count(*) AS n FROM verdicts GROUP BY ALL ORDER BY ALL")
    assert batches == [{"batch": "first", "n": 4}, {"batch": "second", "n": 4}]
    assert len(workspace.sql("FROM samples")) == 40
