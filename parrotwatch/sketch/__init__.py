"""CAD sketches: the record, readers, solver, rendering, graph hash and matching."""
