"""Read the corpus of solids, index it, and calibrate the index."""

from .stage import Stage


def run(stage: Stage) -> None:
    out = stage.emptied("solid_index")
    if stage.source("solids") is None:
        return
    from parrotwatch.solid.build import build_index
    from parrotwatch.solid.read.ingest import ingest
    from parrotwatch.solid.read.units import planned

    params, forgotten = stage.params, stage.forgotten("solids")
    with planned(*stage.manifest("solids"), stage.layout.cache / "solids.spool") as units:
        corpus = ingest(units, stage.groups("solids"), forgotten, stage.shard_cache("solids", forgotten.fingerprint))
    build_index(corpus, params.index_solids, params.ingest.seed, stage.synthetic("solids"), stage.executor, out)
