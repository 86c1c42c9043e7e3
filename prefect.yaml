# For teams with a Prefect work pool, in place of `parrotwatch schedule`. In the workspace:
#   export PARROTWATCH_WORKSPACE="$PWD"
#   prefect work-pool create parrotwatch --type process
#   prefect deploy --all
#   prefect worker start --pool parrotwatch
# Workers need parrotwatch installed, and the workspace at that path.
name: parrotwatch

pull:
  - prefect.deployments.steps.set_working_directory:
      directory: "{{ $PARROTWATCH_WORKSPACE }}"

definitions:
  shared: &shared
    parameters:
      workspace: "{{ $PARROTWATCH_WORKSPACE }}"
    concurrency_limit:
      limit: 1
      collision_strategy: CANCEL_NEW
    work_pool:
      name: parrotwatch
      job_variables:
        env:
          DO_NOT_TRACK: "1"

deployments:
  - <<: *shared
    name: audit
    entrypoint: parrotwatch.flows.pipeline.audit
    schedules:
      - interval: 300
  - <<: *shared
    name: refresh
    entrypoint: parrotwatch.flows.pipeline.refresh
    schedules:
      - cron: "0 2 * * *"
