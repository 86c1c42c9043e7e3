"""Train one named MAE run on a corpus's study."""

from parrotwatch.mae.job import Job, launch
from parrotwatch.study.folder import Study

from .stage import Stage


def run(stage: Stage) -> None:
    corpus, name = stage.arguments
    study, place = stage.input(f"study/{corpus}"), f"mae/{corpus}/{name}"
    config = stage.params.runs(corpus)[name]
    output = stage.output(place)
    if Study.load(study) is None:
        return
    job = Job(name, config, study, output, stage.layout.cache / place, stage.stamp)
    if config.torchrun:
        launch(job, config.torchrun)
    else:
        from parrotwatch.mae.training import train

        train(job)
