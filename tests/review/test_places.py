"""A review where people run it: in a subfolder, a partial clone, or with no virtual environment."""

import asyncio
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from reverdict.checks.secrets import Masker
from reverdict.fsm.checks import Check
from reverdict.fsm.errors import Refusal
from reverdict.review.planning import FolderChange
from reverdict.sandbox.isolation import isolate
from reverdict.workspace.edits import File
from reverdict.workspace.profile.folder import project_around
from tests.review.repos import BASE, HONEST, Repo, needs


@pytest.mark.parametrize(
    ("files", "start", "project"),
    [
        (["shop/a.py"], "shop", "."),
        (["api/pyproject.toml", "api/shop/a.py"], "api/shop", "api"),
        (["api/pyproject.toml", "reverdict.toml"], "api", "."),
        (["api/reverdict.toml", "api/tests/a.py", "reverdict.toml"], "api/tests", "api"),
        (["api/.reverdict/profile.json", "reverdict.toml"], "api", "api"),
        (["tests/.reverdict/log.db", "tests/requirements.txt"], "tests", "."),
        (["setup.py", "docs/package.json"], "docs", "."),
        (["reverdict.toml", "inner/.git", "inner/src/a.py"], "inner/src", "inner"),
    ],
)
def test_the_project_around_a_folder(tmp_path, files, start, project):
    Repo(tmp_path).write(dict.fromkeys([".git", *files], ""))
    assert project_around(tmp_path / start) == tmp_path / project


def test_from_a_subfolder_the_other_verbs_find_the_reviews_log(repo):
    repo.change(BASE | {"docs/a.md": "a"}, {"README.md": "b"})

    def cli(*words):
        argv = ["reverdict", *words, "--json"]
        return subprocess.run(argv, cwd=repo.root / "docs", capture_output=True, check=False)

    reviewed = json.loads(cli("review").stdout)
    assert [file["path"] for file in reviewed["change"]["files"]] == ["README.md"]
    assert json.loads(cli("show").stdout)["run"] == reviewed["run"]
    assert b"no change to review" in cli("review", "--repo", ".").stderr


@pytest.mark.parametrize("left_out", ["blob:none", "tree:0"])
def test_a_partial_clone_fetches_the_old_files(repo, tmp_path, monkeypatch, left_out):
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    repo.commit("Start", BASE).commit("Fix", HONEST).git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", f"--filter={left_out}", repo.root.as_uri(), tmp_path / "clone")
    with monkeypatch.context() as patch:
        patch.setenv("GIT_ALLOW_PROTOCOL", "none")
        with pytest.raises(Refusal, match="partial clone lacks old files"):
            FolderChange(tmp_path / "clone", "HEAD~1", ())
    versions = FolderChange(tmp_path / "clone", "HEAD~1", ()).versions
    assert b"n // 2" in versions.read("old", "calc.py")


def isolated(root, env, sandbox, check):
    with isolate(root, env, overlay=sandbox == "auto") as isolation:
        return asyncio.run(isolation.run(check, {}, {}, 120, Masker.of_folder(root, ()))).output


@pytest.mark.runners
def test_with_no_virtual_environment_what_a_setup_installs_lasts_one_run(repo, tmp_path, sandbox):
    folders = [str(Path(sys.base_prefix, "bin")), os.defpath]
    env = {"PATH": os.pathsep.join(folders), "HOME": str(tmp_path)}

    def imports(name):
        return not subprocess.run(
            ["python3", "-c", f"import {name}"], env=env, check=False
        ).returncode

    if not imports("pip"):
        pytest.skip("needs a Python with pip")
    with zipfile.ZipFile(repo.root / "swapped-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("swapped.py", "print('it is installed')")
        wheel.writestr(
            "swapped-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: swapped\nVersion: 1"
        )
        wheel.writestr("swapped-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr("swapped-1.dist-info/RECORD", "")
    setup = "PIP_BREAK_SYSTEM_PACKAGES=1 python3 -m pip install --no-index *.whl"
    check = Check(id="a", command="python3 -c 'import swapped'", setup=setup)
    assert "it is installed" in isolated(repo.root, env, sandbox, check)
    assert not imports("swapped")


def test_in_a_copy_an_installed_package_finds_the_copy(repo):
    needs("node")
    repo.write({"node_modules/top/index.js": "console.log(__dirname)"})
    check = Check(
        id="a",
        command="""test "$(node -e 'require("top")')" = "$PWD/node_modules/top" && echo here""",
    )
    assert "here" in isolated(repo.root, os.environ, "off", check)


def test_a_swap_inside_an_installed_package_lasts_one_run(repo):
    path = "node_modules/top/lib/a.txt"
    repo.write({path: "as installed"})
    check, masker = Check(id="a", command=f"cat {path}"), Masker.of_folder(repo.root, ())
    with isolate(repo.root, os.environ, overlay=False) as copy:
        swapped, plain = (
            asyncio.run(copy.run(check, edits, {}, 60, masker)).output
            for edits in ({path: File(b"swapped")}, {})
        )
    assert (swapped.strip(), plain.strip()) == ("swapped", "as installed")
