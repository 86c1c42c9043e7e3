from parrotwatch.sketch.sample import sample_sketches
from tests.driving import call, parrotwatch, rows, set_params, sql, write_sketches

PARTS = list(sample_sketches(30, 0))


def test_a_large_loss_waits_for_the_user_and_a_damaged_index_is_repaired(tmp_path):
    corpus, root = write_sketches(tmp_path / "corpus.jsonl", PARTS), tmp_path / "ws"
    query = ("check", write_sketches(tmp_path / "query.jsonl", PARTS[:1]), "--format", "jsonl")
    assert parrotwatch(tmp_path, "init", root, "--sketches", corpus).stderr.endswith("run index\n")
    parrotwatch(root, "run", "index")

    write_sketches(corpus, PARTS[:6])
    assert "from 30 items to 6" in parrotwatch(root, "run", "index", status=2).stderr
    assert sql(root, "SELECT count(*) AS n FROM samples") == [{"n": 30}]
    parrotwatch(root, "run", "index", "--accept-loss")
    assert sql(root, "SELECT count(*) AS n FROM samples") == [{"n": 6}]

    for path in root.glob("published/index/*/sketch_index/segments/*/rows.npy"):
        path.write_bytes(path.read_bytes()[:-8] + b"damaged!")
    assert "rows.npy is damaged" in parrotwatch(root, *query, status=2).stderr
    parrotwatch(root, "run", "index")
    assert rows(parrotwatch(root, *query))[0]["verdict"] == "copy"


def test_a_large_file_is_stored_once_and_made_again_when_that_one_copy_is_damaged(tmp_path):
    parts, root = list(sample_sketches(1200, 0)), tmp_path / "ws"
    query = ("check", write_sketches(tmp_path / "query.jsonl", parts[:1]), "--format", "jsonl")
    parrotwatch(tmp_path, "init", root, "--sketches", write_sketches(tmp_path / "corpus.jsonl", parts))
    set_params(root, index_sketches={"calibration_items": 30})
    parrotwatch(root, "run", "index")
    (quads,) = root.glob("published/index/*/sketch_index/segments/*/quads.npy")
    whole = quads.read_bytes()
    homes = {path.relative_to(root).parts[0] for path in root.rglob("*") if path.samefile(quads)}
    assert homes == {"published", "outputs", ".dvc"}
    assert "up to date" in parrotwatch(root, "run", "index").stderr

    quads.chmod(0o644)
    quads.write_bytes(whole[:-8] + b"damaged!")
    assert "quads.npy is damaged" in parrotwatch(root, *query, status=2).stderr
    assert "quads.npy is damaged" in call(root, "parrotwatch-stage", "publish", "index", status=2).stderr
    call(root, "dvc", "repro", "index")
    assert quads.read_bytes() == whole and rows(parrotwatch(root, *query))[0]["verdict"] == "copy"
