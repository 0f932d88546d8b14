"""A folder's profile: what kind of project it holds, and how that is tested."""

import os
from collections.abc import Sequence
from pathlib import Path

from reverdict.api.masking import masked
from reverdict.fsm.errors import Refusal
from reverdict.fsm.project import Status
from reverdict.workspace.home import list_in_gitignore
from reverdict.workspace.profile import resolve_profile, store_profile
from reverdict.workspace.profile.layers import STORED
from reverdict.workspace.settings import load_settings
from reverdict.workspace.starter import write_starter


def init(
    repo: str | os.PathLike[str] = ".",
    *,
    overrides: Sequence[str] = (),
    gitignore: bool = False,
    starter: bool = False,
) -> Status:
    """Detect the profile and store it, with `overrides` (`KEY=VALUE`) and earlier choices kept.

    `gitignore` also lists `.reverdict/` in the project's own .gitignore. `starter` writes a first
    `reverdict.toml`, in which the policy is explained.
    """
    found = status(repo, overrides=overrides)  # what is refused is refused before any write
    written = [write_starter(Path(repo), found.profile.test_command)] if starter else []
    written += [".gitignore"] if gitignore and list_in_gitignore(Path(repo)) else []
    store_profile(Path(repo), overrides)
    return status(repo).but(written=(STORED, *written))


def status(repo: str | os.PathLike[str] = ".", *, overrides: Sequence[str] = ()) -> Status:
    """The profile in force, with each value's source. Writes nothing."""
    if not (root := Path(repo)).is_dir():
        raise Refusal(f"there is no folder {root}")
    settings = load_settings(root)
    resolved = resolve_profile(root, settings, overrides)
    found = Status(
        folder=str(root.resolve()),
        profile=resolved.profile,
        sources=resolved.sources,
        checks=settings.checks,
        guidelines=settings.guidelines,
        exclude=settings.exclude,
        language=settings.language,
        outdated=resolved.outdated,
    )
    return masked(found, root)
