import importlib.util
import re
import shutil
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from parrotwatch.runtime import syntax
from tests.driving import call, environment

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    """A copy of the code, laid out as it is installed."""
    folder = tmp_path_factory.mktemp("installed") / "parrotwatch"
    for source, target in ((ROOT / "parrotwatch", folder), (ROOT / "tasks", folder / "tasks")):
        shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__"))
    return folder


def stamper(library):
    """The copy's own module, as a new process would have it."""
    spec = importlib.util.spec_from_file_location("stamps", library / "runtime" / "stamps.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def changed_by(library, name, pattern, replacement, stages=("train_mae", "ingest", "index_sketches", "render")):
    def stamps():
        fresh = stamper(library)
        return {stage: fresh.source_stamp(library / "tasks" / f"{stage}.py") for stage in stages}

    before, text = stamps(), (library / name).read_text()
    edited, count = re.subn(pattern, replacement, text, count=1)
    assert count == 1
    (library / name).write_text(edited)
    after = stamps()
    (library / name).write_text(text)
    return {stage for stage in stages if before[stage] != after[stage]}


@pytest.mark.parametrize(
    ("name", "pattern", "replacement"),
    [
        ("mae/model.py", r"\nclass ", "\n# A new comment.\n\n\nclass "),
        ("mae/model.py", '"""', '"""Other words. '),
        ("settings/mae.py", r'(knob\([\d.]+, ")', r"\1Other words. "),
        ("settings/operation.py", r"knob\(8000", "knob(8001"),
        ("settings/sketches.py", r"(mod1_degrees: float = knob\()", r"\g<1>1 + "),
        ("settings/params.py", "    audit:", '    extra: Ingest = knob(Ingest(), "A new section.")\n    audit:'),
        ("runtime/digests.py", r"\Z", "\n\ndef unused():\n    return 1\n"),
        ("runtime/digests.py", r"\Z", "\n\ntype Unused = int\n"),
        ("storage/layout.py", '"parrotwatch.duckdb"', '"other.duckdb"'),
        ("kinds.py", r"\Z", "\nKINDS.reverse()\n"),
    ],
)
def test_comments_and_what_a_stage_does_not_use_leave_its_stamp(library, name, pattern, replacement):
    assert changed_by(library, name, pattern, replacement) == set()


@pytest.mark.parametrize(
    ("name", "pattern", "replacement", "stages"),
    [
        ("mae/model.py", r"(def forward\(self, )", r"\1extra, ", {"train_mae"}),
        ("mae/model.py", r"from torch import", "from other import", {"train_mae"}),
        ("mae/worker.py", r"\Z", "\nprint()\n", {"train_mae"}),
        ("settings/mae.py", r"(p_mask: float = knob\()", r"\g<1>0.01 + ", {"train_mae"}),
        ("settings/sketches.py", r"(line_width: float = knob\()", r"\g<1>1 + ", {"render"}),
        ("sketch/read/dxf_entities.py", r"1e-7", "1e-6", {"ingest"}),  # behind an import inside a function
        ("sketch/read/pdf_pages.py", '"curve"', '"cubic"', {"ingest"}),
        ("sketch/match/ranker.json", r"\Z", " ", {"index_sketches"}),
        ("sketch/geometry.py", r"TAU = 2", "TAU = 3", {"ingest", "index_sketches", "render"}),
    ],
)
def test_code_defaults_and_weights_that_a_stage_uses_change_its_stamp(library, name, pattern, replacement, stages):
    assert changed_by(library, name, pattern, replacement) == stages


def test_a_stamp_covers_the_defaults_of_each_section_that_its_stage_lists(library):
    stages = YAML(typ="safe").load(ROOT / "flows" / "stages.yaml")["stages"]
    fresh = stamper(library)
    for stage in (each.get("do", each) for each in stages.values()):
        for section in {name.partition(".")[0] for name in stage.get("params", ())}:
            reach = fresh._Reach()
            reach.follow(library / "tasks" / f"{stage['cmd'].split()[1]}.py")
            assert (library / "settings" / "params.py", f"Params.{section}") in reach._seen, stage["cmd"]


def test_only_a_changed_file_is_parsed_again(library, monkeypatch):
    stage, parsed, summarise = library / "tasks" / "render.py", [], syntax.summarise
    before = stamper(library).source_stamp(stage)
    monkeypatch.setattr(syntax, "summarise", lambda source: parsed.append(source) or summarise(source))
    assert (stamper(library).source_stamp(stage), parsed) == (before, [])
    stage.write_text(stage.read_text() + "CHANGED = True\n")
    assert stamper(library).source_stamp(stage) != before
    assert parsed == [stage.read_bytes()]


def test_a_kernel_sees_a_change_to_one_that_it_calls_where_the_package_is_read_only(tmp_path):
    (package := tmp_path / "compiled").mkdir()
    (package / "__pycache__").touch()  # unlike a permission, this stops root too
    header = "from parrotwatch.runtime.jit import jit\n"
    (package / "outer.py").write_text(f"{header}from .inner import inner\n@jit\ndef outer():\n    return inner()\n")
    env = environment(XDG_CACHE_HOME=str(tmp_path / "cache"), NUMBA_CACHE_DIR="")
    program = "from compiled.outer import outer; print(outer(), len(outer.stats.cache_hits))"
    answers = []
    for value in (1, 2, "2  # the same"):
        (package / "inner.py").write_text(f"{header}@jit\ndef inner():\n    return {value}\n")
        answers.append(call(tmp_path, sys.executable, "-c", program, env=env).stdout.strip())
    assert answers == ["1 0", "2 0", "2 1"]
