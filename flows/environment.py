"""The environment that DVC, Prefect and the stages run in."""

import logging
import os
import subprocess
import sys
import sysconfig
from functools import cache

# Both tools report usage and look for updates by default.
QUIET = {
    "DVC_NO_ANALYTICS": "1",
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
}


def quieten_dvc() -> None:
    """DVC logs to stdout, which is for results. Only its word that a stage is starting is kept, on stderr."""
    import dvc.logger  # noqa: F401  (sets up the handlers that are changed here)

    logger = logging.getLogger("dvc")
    logger.setLevel(logging.ERROR)
    logger.propagate = False  # or Prefect prints each line again
    for library in ("dvc_data", "dvc_objects"):  # they log a traceback for each error that DVC then raises
        logging.getLogger(library).setLevel(logging.CRITICAL)
    logging.getLogger("dvc.stage.run").setLevel(logging.INFO)
    for handler in logger.handlers:
        if isinstance(handler, logging.StreamHandler):
            handler.setStream(sys.stderr)


@cache
def _runs_commands(shell: str) -> bool:
    try:
        return subprocess.run([shell, "-c", "exit 7"], input=b"", capture_output=True, timeout=10).returncode == 7
    except OSError, subprocess.TimeoutExpired:
        return False


def prepare() -> None:
    """Puts this installation first on PATH, so that stages run the code that started them."""
    scripts, path = sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)
    os.environ.update(QUIET, PATH=path if path.startswith(scripts + os.pathsep) else scripts + os.pathsep + path)
    # DVC runs stages with $SHELL, which for a service account is nologin.
    if (shell := os.environ.get("SHELL")) and not _runs_commands(shell):
        os.environ["SHELL"] = "/bin/sh"
