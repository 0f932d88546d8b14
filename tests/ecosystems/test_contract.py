"""What holds for every registered ecosystem."""

import re
import subprocess
import sys
from collections import Counter
from dataclasses import fields

import pytest

from reverdict.checks.command import read_command
from reverdict.ecosystems import REGISTRY, ecosystems, known, language_of, runner_named
from reverdict.ecosystems.ecosystem import Ecosystem
from reverdict.ecosystems.paths import is_test_path, kind_by_path
from reverdict.ecosystems.projects import Folder
from reverdict.ecosystems.runner import Invocation
from reverdict.review.parts.outline import outline_of
from reverdict.workspace.profile import detect
from tests.ecosystems.test_captures import ROWS

JUNK = (b"", b"\xff\xfe\x00", b"}) ({ \"'", b"[" * 2000)
PATTERNS = (
    *("tool_configs", "launchers", "shells", "missing", "load_errors", "idle", "cached", "echoes"),
    *("idle_unless_echoed", "missing_names", "skip_markers", "focus_markers", "assertions"),
    *("test_words", "generated", "checkers", "lenient_flags", "lenient_settings", "floors"),
    *("focus_code", "picking_flags", "picking_settings"),
)
NAMES = [name.rpartition(".")[2] for name in REGISTRY]


@pytest.fixture(params=ecosystems(), ids=NAMES)
def ecosystem(request):
    return request.param


def test_its_fields_add_up_with_the_others(ecosystem):
    for field in fields(Ecosystem):
        own, whole = getattr(ecosystem, field.name), getattr(known(), field.name)
        assert type(own) is type(getattr(Ecosystem(), field.name)), field.name
        if isinstance(own, dict):
            assert own.items() <= whole.items(), f"another ecosystem overrides its {field.name}"


def test_no_two_claim_one_name():
    for names in (
        [suffix for language in known().languages for suffix in language.suffixes],
        [runner.runner for runner in known().runners],
        [stack.name for stack in known().stacks],
        [hook.relative_to(top) for top in known().hooks for hook in top.glob("*.*")],
    ):
        assert [name for name, count in Counter(names).items() if count > 1] == []


def test_its_patterns_do_not_match_everything(ecosystem):
    for pattern in (each for name in PATTERNS for each in getattr(ecosystem, name)):
        assert not re.search(pattern, "") and not re.search(pattern, "hello world"), pattern


def test_its_paths_get_their_kinds(ecosystem):
    def examples(globs):
        assert all(glob == glob.lower() for glob in globs)
        return [re.sub(r"\[(.)\w*\]", r"\1", glob).replace("*", "a") for glob in globs]

    assert all(map(is_test_path, examples(ecosystem.test_files + ecosystem.runner_files)))
    assert all(is_test_path(f"src/{name}/a") for name in examples(ecosystem.test_folders))
    for kind, globs in {
        "dependencies": ecosystem.dependency_files,
        "build": ecosystem.build_files,
        "cosmetic": ecosystem.stub_files,
    }.items():
        assert {kind_by_path(name, ".") for name in examples(globs)} <= {kind}


def test_its_code_is_source(ecosystem):
    for language in ecosystem.languages:
        for suffix in language.suffixes:
            assert language_of(f"src/a{suffix}") is language
            is_for_tests = f"*{suffix}" in ecosystem.test_files
            assert kind_by_path(f"src/a{suffix}", ".") == ("tests" if is_for_tests else "source")


@pytest.mark.parametrize("content", JUNK, ids=["empty", "binary", "broken", "deep"])
def test_its_languages_read_anything(ecosystem, content):
    for language in ecosystem.languages:
        assert language.shape(content) == language.shape(content)
        assert language.poisoned(content) != content
        assert not (language.tests(content) or language.removable(content))
        assert not language.imports(content)
        assert language.keeping(content, ()) == content
    for grammar in ecosystem.grammars.values():
        outline = outline_of(grammar, content)
        assert outline is None or not outline.functions


def test_the_controls_can_tell_that_its_files_load(ecosystem):
    for language in (each for each in ecosystem.languages if each.controllable):
        marked = language.marked(b"", "/the/mark")
        assert b"/the/mark" in marked if marked else not language.parses(language.poisoned(b""))


def test_its_runners_count_nothing_from_noise(ecosystem):
    for kind in ecosystem.runners:
        assert runner_named(kind.runner) is kind
        reader = kind(named=True)
        for line in ("", "hello", "all tests passed", "OK"):
            reader.feed(line)
        tally = reader.tally(once=True, trust_bare=True)
        assert tally is None or not tally.passed
        assert kind.to_the_end("./check -q") == "./check -q"
        assert kind.without_parameters("plain") == "plain"


def test_its_runners_have_real_captures(ecosystem):
    for kind in ecosystem.runners:
        rows = [row for row in ROWS if row["id"].startswith(kind.runner)]
        assert len({row["expect"] for row in rows}) >= 2, kind.runner
        if kind.call != runner_named("").call:
            assert any(kind.runner in read_command(row["command"]).runners for row in rows)


def test_its_projects_are_found_by_their_markers(ecosystem, tmp_path):
    for stack in ecosystem.stacks:
        if not stack.needs_marker:
            assert stack.tools(Folder(tmp_path, tmp_path)).test is None
        for marker in stack.markers:
            (root := tmp_path / marker).mkdir()
            (root / marker).write_bytes(JUNK[2])
            assert detect(root).stack == stack.name


@pytest.mark.parametrize("counted", [True, False])
def test_it_keeps_the_user_s_variables_and_a_gate_s_command(ecosystem, counted, tmp_path):
    command = "PYTHONPATH=a gradle test" * (not counted) or "./check"
    env = dict.fromkeys(ecosystem.hook_variables, "mine")
    run = Invocation(command, env, tmp_path, counted, tmp_path, tmp_path / "h", tmp_path / "r")
    for step in ecosystem.prepare:
        step(run)
    assert run.command == command
    assert all("mine" in env[name] for name in ecosystem.hook_variables)
    assert all(any(folder.glob("*.*")) for folder in ecosystem.hooks)
    assert not any(find(run) for find in ecosystem.tap_reports + ecosystem.junit_reports)


def test_it_lets_no_secret_into_a_strict_sandbox(ecosystem):
    for name in ecosystem.passed_variables:
        assert not re.search(r"\*|KEY|TOKEN|SECRET|PASSW|AUTH", name)


def imported_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stdout.split())


def test_no_ecosystem_is_loaded_before_it_is_needed():
    assert not imported_by("import reverdict.cli.main, reverdict.api.reading") & set(REGISTRY)


def test_no_heavy_library_is_loaded_with_them():
    loaded = imported_by("import reverdict.ecosystems.paths")
    assert not loaded & {"tree_sitter", "pygments", "packaging", "nodesemver", "tomlkit"}
