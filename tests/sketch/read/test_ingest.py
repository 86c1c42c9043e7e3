import io
import re
import tarfile
import zipfile
from collections import Counter
from compression import zstd
from functools import partial

import numpy as np
import pytest

from parrotwatch.errors import ParrotwatchError
from parrotwatch.runtime.executor import IN_PROCESS
from parrotwatch.settings.sketches import Render, Select, Vary
from parrotwatch.sketch.read.jsonl import write_line
from parrotwatch.sketch.sample import sample_sketches
from parrotwatch.sketch.study.samples import make_study, render_table
from parrotwatch.sketch.study.variants import vary_corpus
from parrotwatch.storage.files import read_table
from parrotwatch.storage.shards import ShardCache, copy_shards, shard_paths
from tests.driving import write_sketches
from tests.sketch.building import ingested
from tests.sketch.corpora import transformed
from tests.sketch.exporting import npy_bytes, pickled_lines

PARTS = list(sample_sketches(2020, 0))


def listed(folder, table="samples"):
    return read_table(folder / f"{table}.parquet").to_pylist()


def varied_and_rendered(root, sketches):
    vary_corpus(sketches, Vary(), ShardCache(root / "vary", "test", IN_PROCESS), root / "variants")
    parts = ShardCache(root / "render", "test", IN_PROCESS).map(
        partial(render_table, Render()), shard_paths(root / "variants")
    )
    copy_shards(parts, root / "renders")
    return sketches, root / "variants", root / "renders"


def test_adding_one_percent_moves_no_sample_and_redoes_about_one_percent(tmp_path, capsys):
    corpus = write_sketches(tmp_path / "parts.jsonl", PARTS[:2000])
    before = listed(varied_and_rendered(tmp_path, ingested(tmp_path / "ws", corpus))[0])
    write_sketches(corpus, PARTS[:700] + PARTS[2000:] + PARTS[700:2000])
    capsys.readouterr()
    after = listed(varied_and_rendered(tmp_path, ingested(tmp_path / "ws", corpus))[0])
    counts = re.findall(r"computed ([\d,]+), reused ([\d,]+)", capsys.readouterr().err)
    assert [int(new) / int(old.replace(",", "")) < 0.04 for new, old in counts] == [True] * 3
    assert after[:700] + after[720:] == before
    shares = Counter(row["split"] for row in after)
    np.testing.assert_allclose(
        [shares[name] / 2020 for name in ("train", "calibration", "novel")], [0.6, 0.2, 0.2], atol=0.04
    )


def test_twins_and_documents_stay_in_one_split(tmp_path):
    rng = np.random.default_rng(0)
    twins = [
        each._replace(
            id=f"twin {each.id}", curves=transformed(each.curves, rng, np.pi / 2), constraints=each.constraints[:0]
        )
        for each in PARTS[:40]
    ]
    grouped = [each._replace(group=f"document {number % 4}") for number, each in enumerate(PARTS[40:80])]
    rows = listed(ingested(tmp_path / "ws", write_sketches(tmp_path / "a.jsonl", PARTS[:40] + twins + grouped)))
    assert all(a["split"] == b["split"] for a, b in zip(rows[:40], rows[40:80], strict=True) if a["complex"])
    assert len({(row["group"], row["split"]) for row in rows[80:]}) == 4


def test_nothing_vanishes_silently(tmp_path, capsys):
    corpus = tmp_path / "corpus"
    write_sketches(corpus / "a.jsonl", [*PARTS[:100], PARTS[1]._replace(id=PARTS[0].id), PARTS[5]])
    with (corpus / "a.jsonl").open("a") as file:
        file.write('{"id": "cut", "cur')
    (corpus / "notes.md").write_text("hello")
    (corpus / "empty.dxf").touch()
    out = ingested(tmp_path / "ws", corpus)
    assert len({row["id"] for row in listed(out)}) == 101
    reasons = [(row["path"], row["reason"][:17]) for row in listed(out, "rejects")]
    assert reasons == [
        ("a.jsonl", "line 102: a repea"),
        ("a.jsonl", "line 103: not val"),
        ("empty.dxf", "the file is empty"),
    ]
    assert "notes.md" in capsys.readouterr().err


def archive(suffix):
    file = io.BytesIO()
    if suffix == ".zip":
        with zipfile.ZipFile(file, "w") as packed:
            for each in PARTS[:200]:
                packed.writestr(f"{each.id}.json", write_line(each))
        return file.getvalue()
    with tarfile.open(fileobj=file, mode="w:xz" if suffix == ".tar.xz" else "w") as packed:
        for each in PARTS[:200]:
            info = tarfile.TarInfo(f"{each.id}.json")
            info.size = len(write_line(each))
            packed.addfile(info, io.BytesIO(write_line(each)))
    return zstd.compress(file.getvalue()) if suffix == ".TAR.ZST" else file.getvalue()


@pytest.mark.parametrize("suffix", [".zip", ".tar", ".tar.xz", ".TAR.ZST", ".npy"])
def test_a_bulk_file_is_read_whole_or_stops_the_run(tmp_path, suffix):
    data = npy_bytes([pickled_lines([(0, 0, 1 + i, 0)]) for i in range(200)]) if suffix == ".npy" else archive(suffix)
    (path := tmp_path / f"parts{suffix}").write_bytes(data)
    assert len(listed(ingested(tmp_path / "ws", path))) == 200
    path.write_bytes(data[: len(data) // 1024 * 512])
    with pytest.raises(ParrotwatchError, match=f"parts{suffix}: .*truncated"):
        ingested(tmp_path / "ws", path)


def test_a_damaged_header_is_not_the_end_of_a_tar(tmp_path):
    data = bytearray(archive(".tar"))
    with tarfile.open(fileobj=io.BytesIO(data)) as packed:
        data[packed.getmembers()[100].offset] ^= 1
    (path := tmp_path / "parts.tar").write_bytes(data)
    with pytest.raises(ParrotwatchError, match=r"parts\.tar: damaged .*checksum"):
        ingested(tmp_path / "ws", path)


def test_every_frame_of_a_zstandard_archive_is_read(tmp_path):
    data = archive(".tar")
    (path := tmp_path / "parts.tar.zst").write_bytes(zstd.compress(data[:9000]) + zstd.compress(data[9000:]))
    assert len(listed(ingested(tmp_path / "ws", path))) == 200


def test_the_study_edits_only_training_sketches_and_no_training_edit_is_an_evaluated_one(tmp_path):
    folders = varied_and_rendered(
        tmp_path, ingested(tmp_path / "ws", write_sketches(tmp_path / "a.jsonl", PARTS[:200]))
    )
    (tmp_path / "study").mkdir()
    study = make_study(*folders, Select(complex=50, simple=0, edits=4), Render(), Vary(), tmp_path / "study")
    ids = study.samples["id"].to_numpy()
    assert len(study.rows("train")) == 50
    assert set(ids[study.rows("mod1")]) | set(ids[study.edit_sources]) <= set(ids[study.rows("train")])
    assert 100 < len(study.edits) < 200
    assert not {each.tobytes() for each in study.edits} & {each.tobytes() for each in study.pixels[study.rows("mod1")]}
