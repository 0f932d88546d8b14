"""Machines other than the one that runs the tests: Windows, and Macs."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

CHECKOUT = Path(__file__).parents[1]
# Libraries that ask for the platform are imported first, as their Windows parts are missing here.
AS_WINDOWS = """
import sys, click, pydantic, rich.console
sys.platform, sys.modules["resource"] = "win32", None
"""


def on_windows(code, *args, cwd):
    argv = [sys.executable, "-c", AS_WINDOWS + code, *args]
    return subprocess.run(argv, cwd=cwd, capture_output=True, text=True)


@pytest.mark.parametrize("verb", ["review", "runs", "mcp", "--help"])
def test_on_windows_the_command_points_to_wsl(tmp_path, verb):
    done = on_windows("from reverdict.cli.main import main; main()", verb, cwd=tmp_path)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout, "WSL" in line) == (4, "", True)


def test_on_windows_the_library_points_to_wsl(tmp_path):
    done = on_windows("from reverdict.api.review import review", cwd=tmp_path)
    assert done.stderr.splitlines()[-1].startswith("reverdict.fsm.errors.Refusal: Windows")
    assert "WSL" in done.stderr


@pytest.mark.parametrize(("name", "without_wheel"), [("bcrypt", "5.0.1"), ("cryptography", "49")])
def test_only_an_intel_mac_is_held_to_the_last_release_with_its_wheel(name, without_wheel):
    declared = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["dependencies"]

    def allows(version, system, machine):
        environment = {"sys_platform": system, "platform_machine": machine}
        return all(
            version in each.specifier
            for each in map(Requirement, declared)
            if each.name == name and (not each.marker or each.marker.evaluate(environment))
        )

    assert not allows(without_wheel, "darwin", "x86_64") and not allows("99", "darwin", "x86_64")
    assert allows("99", "darwin", "arm64") and allows("99", "linux", "x86_64")


@pytest.mark.install
@pytest.mark.parametrize("platform", ["x86_64-apple-darwin", "aarch64-apple-darwin"])
def test_a_mac_needs_no_compiler_but_the_one_that_comes_with_git(platform):
    def chosen(*flags):
        argv = ["uv", "pip", "compile", "pyproject.toml", "--python-platform", platform, *flags]
        return subprocess.check_output([*argv, "--quiet", "--no-header"], cwd=CHECKOUT, text=True)

    # Left to itself, an installer takes the newest release even if it has to build it.
    in_c = ["--no-binary", "turbohtml"] if platform.startswith("x86_64") else []
    assert chosen() == chosen("--only-binary", ":all:", *in_c)
