"""Keeps what pip installs in a control from outlasting it, as that may be swapped source.

A virtual environment has an overlay or a stand-in. Without one, pip installs into a user's site
folder that lasts for one run, and that sees the real one. Wherever that fails, pip refuses.
"""

import os
from collections.abc import Mapping
from pathlib import Path

from reverdict.ecosystems.python.environments import active_environments
from reverdict.ecosystems.runner import Invocation

_ASKED = "REVERDICT_USER_SITE"
_HOOK = Path(__file__).with_name("pip_hook.py")


def isolated_env(env: Mapping[str, str], _: Path) -> dict[str, str]:
    return {"PIP_REQUIRE_VIRTUALENV": "1"} | ({} if active_environments(env) else {_ASKED: "1"})


def prepare(run: Invocation) -> None:
    if not run.env.pop(_ASKED, None):
        return
    real = Path(run.env.get("PYTHONUSERBASE") or os.path.expanduser("~/.local"))  # noqa: PTH111 (never raises)
    ours = run.shared / "user"
    folders = (real / "lib", *map(Path, run.env.get("PATH", "").split(os.pathsep)))
    programs = (
        each
        for folder in folders
        if os.access(folder, os.R_OK)
        for each in folder.glob("python3.*")
    )
    for version in {each.name for each in programs if each.suffix[1:].rstrip("t").isdecimal()}:
        site = Path("lib", version, "site-packages")
        (ours / site).mkdir(parents=True)
        hook = f"exec({_HOOK.read_text()!a}, {{'__name__': 'reverdict_pip'}})"
        line = f"import site; site.addsitedir({str(real / site)!a}); {hook}\n"
        (ours / site / "reverdict.pth").write_text(line)
    run.env["PYTHONUSERBASE"] = str(ours)
    run.add("PATH", os.pathsep, str(ours / "bin"), first=True)
