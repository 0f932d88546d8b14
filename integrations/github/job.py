"""What a GitHub Actions job is about, from its variables and its event file.

A title reaches us through that file, so no shell ever sees it.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ValidationError

from reverdict.fsm.errors import Refusal
from reverdict.fsm.record import to_utf8

_PRIVILEGED = ("pull_request_target", "workflow_run", "issue_comment")
"""These run with the default branch's secrets, token and caches, whoever set them off."""
_QUEUE_BRANCH = re.compile(r"refs/heads/gh-readonly-queue/.+/pr-([0-9]+)-[0-9a-f]+")


class _Commit(BaseModel):
    sha: str


class _Label(BaseModel):
    name: str


class PullRequest(BaseModel):
    number: int
    title: str = ""
    body: str | None = None
    head: _Commit
    labels: list[_Label] = []


class MergeGroup(BaseModel):
    """One pull request of a merge queue, on top of those that are ahead of it."""

    base_sha: str
    head_ref: str = ""

    @property
    def number(self) -> int | None:
        """Only the branch's name tells it. A commit's message is its author's to choose."""
        found = _QUEUE_BRANCH.fullmatch(self.head_ref)
        return int(found[1]) if found else None

    @property
    def is_one_pull_request(self) -> bool:
        """The name ends with the commit that the pull request was put on."""
        return self.head_ref.endswith(f"-{self.base_sha}")


class _Event(BaseModel):
    pull_request: PullRequest | None = None
    merge_group: MergeGroup | None = None


@dataclass(frozen=True)
class ActionsJob:
    event_name: str
    pull_request: PullRequest | None
    merge_group: MergeGroup | None

    @classmethod
    def current(cls) -> Self:
        path = Path(variable("GITHUB_EVENT_PATH"))
        try:
            event = _Event.model_validate_json(path.read_bytes())
        except ValidationError:
            raise Refusal(f"{path} is not an event as GitHub writes it") from None
        return cls(variable("GITHUB_EVENT_NAME"), event.pull_request, event.merge_group)

    @property
    def number(self) -> int | None:
        """Of the pull request, queued or not."""
        about = self.pull_request or self.merge_group
        return about.number if about else None

    def require_unprivileged(self) -> None:
        if self.event_name in _PRIVILEGED:
            raise Refusal(
                f"a review runs the change's code, and {self.event_name} would give that code the "
                "repository's secrets; run it on pull_request"
            )

    @property
    def url(self) -> str:
        server, repository = variable("GITHUB_SERVER_URL"), variable("GITHUB_REPOSITORY")
        return f"{server}/{repository}/actions/runs/{variable('GITHUB_RUN_ID')}"


def variable(name: str) -> str:
    if value := os.environ.get(name):
        return value
    raise Refusal(f"${name} is not set; this command is for a GitHub Actions job")


def append_to(name: str, text: str) -> None:
    """Add to one of the files through which a step talks to the runner."""
    with Path(variable(name)).open("ab") as file:
        file.write(to_utf8(f"{text}\n"))
