# The one DAG. `parrotwatch run` keeps its own stages in step with the installed release, and leaves the
# stages, comments, metrics and plots that you add. A stage whose corpus is not configured writes nothing.
stages:
  scan:
    desc: List the input files with their content hashes, and stamp each stage's code.
    cmd: parrotwatch-stage scan
    always_changed: true
    outs:
      - outputs/scan: {cache: false}

  # Sketches

  ingest:
    cmd: parrotwatch-stage ingest
    deps: [outputs/scan/stamps/ingest, outputs/scan/sketches.parquet]
    params: [ingest]
    outs: [outputs/sketches]
  index_sketches:
    cmd: parrotwatch-stage index_sketches
    deps: [outputs/scan/stamps/index_sketches, outputs/sketches]
    params: [index_sketches]
    outs: [outputs/sketch_index]
  vary:
    cmd: parrotwatch-stage vary
    deps: [outputs/scan/stamps/vary, outputs/sketches]
    params: [vary]
    outs: [outputs/variants]
  render:
    cmd: parrotwatch-stage render
    deps: [outputs/scan/stamps/render, outputs/sketches, outputs/variants]
    params: [render]
    outs: [outputs/renders]
  select:
    cmd: parrotwatch-stage select
    deps: [outputs/scan/stamps/select, outputs/sketches, outputs/variants, outputs/renders]
    params: [select, render, vary]
    outs: [outputs/study/sketches]
  train_mae:
    foreach: ${mae}
    do:
      cmd: parrotwatch-stage train_mae sketches ${key}
      deps: [outputs/scan/stamps/train_mae, outputs/study/sketches]
      params: ["mae.${key}"]
      outs: ["outputs/mae/sketches/${key}"]
  score_mae:
    foreach: ${mae}
    do:
      cmd: parrotwatch-stage score_mae sketches ${key}
      deps: [outputs/scan/stamps/score_mae, outputs/study/sketches, "outputs/mae/sketches/${key}"]
      params: [score_mae]
      outs: ["outputs/scores/sketches/mae/${key}"]
  hash:
    cmd: parrotwatch-stage hash
    deps: [outputs/scan/stamps/hash, outputs/sketches, outputs/variants, outputs/study/sketches]
    params: [hash]
    outs: [outputs/scores/sketches/hash]
  match:
    cmd: parrotwatch-stage match
    deps: [outputs/scan/stamps/match, outputs/sketches, outputs/variants, outputs/study/sketches]
    params: [match]
    outs: [outputs/scores/sketches/match]

  # Images

  ingest_images:
    cmd: parrotwatch-stage ingest_images
    deps: [outputs/scan/stamps/ingest_images, outputs/scan/images.parquet]
    params: [ingest]
    outs: [outputs/images]
  index_images:
    cmd: parrotwatch-stage index_images
    deps: [outputs/scan/stamps/index_images, outputs/images, outputs/scan/weights/index_images]
    params: [index_images]
    outs: [outputs/image_index]
  vary_images:
    cmd: parrotwatch-stage vary_images
    deps: [outputs/scan/stamps/vary_images, outputs/images]
    params: [vary_images]
    outs: [outputs/study/images]
  match_images:
    cmd: parrotwatch-stage match_images
    deps: [outputs/scan/stamps/match_images, outputs/images, outputs/study/images, outputs/image_index]
    params: [index_images, vary_images]
    outs: [outputs/scores/images/match]
  train_image_mae:
    foreach: ${image_mae}
    do:
      cmd: parrotwatch-stage train_mae images ${key}
      deps: [outputs/scan/stamps/train_mae, outputs/study/images]
      params: ["image_mae.${key}"]
      outs: ["outputs/mae/images/${key}"]
  score_image_mae:
    foreach: ${image_mae}
    do:
      cmd: parrotwatch-stage score_mae images ${key}
      deps: [outputs/scan/stamps/score_mae, outputs/study/images, "outputs/mae/images/${key}"]
      params: [score_mae]
      outs: ["outputs/scores/images/mae/${key}"]

  # Solids

  index_solids:
    cmd: parrotwatch-stage index_solids
    deps: [outputs/scan/stamps/index_solids, outputs/scan/solids.parquet]
    params: [ingest, index_solids]
    outs: [outputs/solid_index]
  match_solids:
    cmd: parrotwatch-stage match_solids
    deps: [outputs/scan/stamps/match_solids, outputs/solid_index]
    params: [match_solids]
    outs: [outputs/scores/solids/match]

  # Artists

  write_prompts:
    cmd: parrotwatch-stage write_prompts
    deps: [outputs/scan/stamps/write_prompts, outputs/scan/artists.parquet]
    params: [write_prompts]
    outs: [outputs/prompts]
  generate_pictures:  # `generate` is left for a stage of yours
    cmd: parrotwatch-stage generate
    deps: [outputs/scan/stamps/generate, outputs/scan/forgotten_works, outputs/prompts]
    params: [generate, write_prompts]
    outs:
      - outputs/prompted
      - prompted: {cache: false, persist: true}
  ingest_artists:
    cmd: parrotwatch-stage ingest_artists
    deps:
      - outputs/scan/stamps/ingest_artists
      - outputs/scan/artists.parquet
      - outputs/scan/negatives.parquet
      - outputs/prompted
    params: [ingest]
    outs: [outputs/artist_data]
  fit_artists:
    cmd: parrotwatch-stage fit_artists
    deps: [outputs/scan/stamps/fit_artists, outputs/artist_data, outputs/scan/weights/fit_artists]
    params: [fit_artists]
    outs: [outputs/artist_model]
  clean_artists:
    cmd: parrotwatch-stage clean_artists
    deps: [outputs/scan/stamps/clean_artists, outputs/artist_data, outputs/scan/weights/fit_artists]
    params: [clean_artists, fit_artists]
    outs: [outputs/artist_sets]
  train_classifiers:
    cmd: parrotwatch-stage train_classifiers
    deps: [outputs/scan/stamps/train_classifiers, outputs/artist_sets, outputs/scan/weights/train_classifiers]
    params: [train_classifiers]
    outs: [outputs/classifiers]
  train_siamese:
    cmd: parrotwatch-stage train_siamese
    deps: [outputs/scan/stamps/train_siamese, outputs/artist_sets, outputs/classifiers]
    params: [train_siamese]
    outs: [outputs/siamese]
  fit_siamese:
    cmd: parrotwatch-stage fit_siamese
    deps: [outputs/scan/stamps/fit_siamese, outputs/artist_data, outputs/artist_sets, outputs/siamese]
    params: [fit_artists]
    outs: [outputs/siamese_model]
  evaluate_artists:
    cmd: parrotwatch-stage evaluate_artists
    deps: [outputs/scan/stamps/evaluate_artists, outputs/artist_sets, outputs/classifiers, outputs/siamese]
    params: [evaluate_artists]
    outs: [outputs/artist_results/tables]
    metrics: [outputs/artist_results/metrics.json]

  # Results

  thresholds:
    cmd: parrotwatch-stage thresholds
    deps: [outputs/scan/stamps/thresholds, outputs/scan/runs, outputs/scores]
    params: [thresholds]
    outs: [outputs/thresholds]
  evaluate:
    cmd: parrotwatch-stage evaluate
    deps:
      - outputs/scan/stamps/evaluate
      - outputs/scan/runs
      - outputs/variants
      - outputs/renders
      - outputs/mae
      - outputs/scores
      - outputs/thresholds
    outs: [outputs/results/tables, outputs/results/plots]
    metrics: [outputs/results/metrics.json]

  # Publishing. Each of these swaps finished outputs into published/ and rebuilds the database.

  index:
    desc: Publish what `check` needs.
    cmd: parrotwatch-stage publish index
    deps: [outputs/sketch_index, outputs/image_index, outputs/solid_index]
    outs:
      - published/index/current.json: {cache: false, persist: true}
  artists:
    desc: Publish what `attribute` needs.
    cmd: parrotwatch-stage publish artists
    deps: [outputs/artist_model]
    outs:
      - published/artists/current.json: {cache: false, persist: true}
  audit:
    desc: Judge what is new in the inbox, and add it to the history.
    cmd: parrotwatch-stage audit
    deps: [outputs/scan/inbox.parquet, published/index/current.json, published/artists/current.json]
    params: [thresholds]  # not `audit`, whose URLs would be copied into dvc.lock
    outs:
      - outputs/audit.json: {cache: false}
  publish:
    desc: Publish the studies of both papers.
    cmd: parrotwatch-stage publish study
    deps:
      - outputs/results
      - outputs/artist_results
      - outputs/artist_sets
      - outputs/siamese_model
      - outputs/audit.json
    outs:
      - published/study/current.json: {cache: false, persist: true}
      - parrotwatch.duckdb: {cache: false, persist: true}

plots:
  - loss:
      x: epoch
      y: {outputs/results/plots/loss.csv: loss}
  - outputs/results/plots/histograms.png
  - outputs/results/plots/roc.png
  - outputs/artist_results/tables/retrieval.png
  - outputs/artist_results/tables/confusion.png
