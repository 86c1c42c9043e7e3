"""Index the whole sketch corpus, and calibrate the index."""

from parrotwatch.storage.published import earlier_index

from .stage import Stage


def run(stage: Stage) -> None:
    out = stage.emptied("sketch_index")
    if stage.source("sketches") is None:
        return
    from parrotwatch.sketch.build import build_index

    settings, earlier = stage.params.index_sketches, earlier_index(stage.layout, out.name)
    cache = stage.shard_cache("hashes_and_poses", settings.hash_bins)
    build_index(stage.input("sketches"), settings, cache, earlier, out)
