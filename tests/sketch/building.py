"""The sketch stages' library calls, without DVC."""

import shutil

from parrotwatch.runtime.executor import IN_PROCESS
from parrotwatch.settings.sketches import IndexSketches
from parrotwatch.sketch.build import build_index
from parrotwatch.sketch.read.ingest import ingest
from parrotwatch.storage.layout import Layout
from parrotwatch.storage.manifest import groups_in
from parrotwatch.storage.published import earlier_index, publish
from parrotwatch.storage.shards import ShardCache
from parrotwatch.workspace.api import Workspace
from parrotwatch.workspace.inputs import scan_input


def ingested(root, corpus, executor=IN_PROCESS):
    layout = Layout(root)
    out, cache = layout.outputs / "sketches", ShardCache(layout.cache / "ingest", "test", executor)
    shutil.rmtree(out, ignore_errors=True)
    listed = scan_input(layout, "sketches", corpus)
    ingest(corpus.parent if corpus.is_file() else corpus, listed, groups_in(listed), 0, False, cache, out)
    return out


def indexed(root, corpus, executor=IN_PROCESS):
    sketches, out = ingested(root, corpus), root / "outputs" / "sketch_index"
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir()
    cache = ShardCache(Layout(root).cache / "hashes_and_poses", "test", executor)
    build_index(sketches, IndexSketches(), cache, earlier_index(Layout(root), out.name), out)
    publish(Layout(root), "index")
    (root / "params.yaml").write_text("audit: {settle_seconds: 0}\n")
    return Workspace(root)
