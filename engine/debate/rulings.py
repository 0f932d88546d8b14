"""Where a person's rulings come from: a command, this user's earlier runs, or a file.

Never from the change itself. A log can arrive with a commit, so only runs that were planned by
this user count, and other rulings are kept apart as unverified. A file inside the work tree counts
only if the change has no hand in it.
"""

import getpass
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError

from reverdict.engine.origin import is_planned_here
from reverdict.engine.paths import PathName
from reverdict.engine.planning import checked_text
from reverdict.fsm.answers import AnswerField, OptionalText, Text
from reverdict.fsm.debate.reasons import Code
from reverdict.fsm.debate.rulings import PersonRuling, given_last
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.errors import BrokenLog, Refusal
from reverdict.fsm.record import explain
from reverdict.reports.messages.reasons import worded
from reverdict.review.change.base import open_repository
from reverdict.storage.history import fold
from reverdict.storage.log import Log
from reverdict.workspace.git import Repository
from reverdict.workspace.text import decode

MOST_RULINGS = 1000
_MOST_FILE_BYTES = 20_000_000
_ABOUT_CHARS = 400
_SPELLINGS = {"uphold": "upheld", "dismiss": "dismissed"}

Word = Literal["upheld", "dismissed"]


@dataclass(frozen=True)
class Given:
    ids: Sequence[str]
    ruling: Word
    reason: str
    by: str | None
    channel: str


class KnownRulings(NamedTuple):
    """Oldest first."""

    own: tuple[PersonRuling, ...] = ()
    unverified: tuple[PersonRuling, ...] = ()

    def and_then(self, later: Sequence[PersonRuling]) -> "KnownRulings":
        """The user's own word on a point takes the place of an earlier, unverified one."""
        left = (each for each in self.unverified if not any(map(each.is_about_the_same, later)))
        return KnownRulings((*self.own, *later), tuple(left))


def rulings_for(run: Debate, given: Given) -> list[PersonRuling]:
    """All with one time, which marks them as given together."""
    if given.ruling not in _SPELLINGS.values():
        raise Refusal(f"a ruling is upheld or dismissed, not {given.ruling}")
    subjects = {s["id"]: s for name in given.ids or [""] for s in _subjects(run, name.strip())}
    at = datetime.now(UTC).isoformat(timespec="microseconds")
    return [
        PersonRuling(
            **subject,
            ruling=given.ruling,
            reason=checked_text("--reason", given.reason),
            by=checked_text("--by", _user_name() if given.by is None else given.by),
            channel=checked_text("the channel", given.channel),
            at=at,
            debate=run.debate_id,
        )
        for subject in subjects.values()
    ]


def _user_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # as under `docker run --user`
        return f"uid {os.getuid()}"


def _subjects(run: Debate, name: str) -> Iterator[dict[str, Any]]:
    """`name` is an objection's id, a reason's id, or a code, which stands for all that have it."""
    if objection := run.objections.get(name):
        yield {
            "id": objection.id,
            "content": run.decisions[objection.id].content,
            "about": objection.summary[:_ABOUT_CHARS],
            "despite_probe": objection.is_fixed,
        }
        return
    if not (named := [each for each in run.all_reasons if name in (each.id, each.code)]):
        ids = [*run.objections, *(each.id for each in run.all_reasons if run.is_waivable(each))]
        choice = f"it has {', '.join(ids[:20])}" if ids else "it has nothing to rule on"
        raise Refusal(f"run {run.id} has no objection or reason {name!r}; {choice}")
    for each in named:
        if each.code is Code.RULING_UNVERIFIED or each.code.is_of_objection:
            yield from _subjects(run, each.subject)
        elif run.is_waivable(each):
            about = worded(each).detail[:_ABOUT_CHARS]
            yield {"id": each.id, "content": each.content, "about": about}
        else:
            raise Refusal(f"nobody can rule on {each.id}. {worded(each).settle}")


def in_log(log: Log) -> KnownRulings:
    known = KnownRulings()
    for run_id, claimed in log.rulings_given():
        # `verify` tells of a damaged run. It must not stop every later review.
        with suppress(BrokenLog):
            run = next(fold(log.rows(run_id))).run
            if isinstance(run, Debate) and is_planned_here(run):
                known = known.and_then(given_last(run.plan.rulings))
                continue
        with suppress(ValidationError):
            listed = TypeAdapter(list[PersonRuling]).validate_json(claimed or "")
            known = known._replace(unverified=(*known.unverified, *given_last(listed)))
    return KnownRulings(known.own[-MOST_RULINGS:], known.unverified[-MOST_RULINGS:])


def _spelled(word: object) -> object:
    return _SPELLINGS.get(text := word.strip().lower(), text) if isinstance(word, str) else word


class _Entry(AnswerField):
    id: Text
    content: Annotated[str, Field(pattern=r"^sha256:[0-9a-f]{64}$")]
    ruling: Annotated[Word, BeforeValidator(_spelled)]
    reason: Text
    by: Text
    channel: OptionalText = ""
    about: OptionalText = ""


def in_file(name: PathName, root: Path, base: str) -> list[PersonRuling]:
    file = Path(name).expanduser().absolute()
    try:
        with file.open("rb") as stream:
            content = stream.read(_MOST_FILE_BYTES + 1)
    except OSError as error:
        raise Refusal(f"cannot read --rulings {name}: {error.strerror}") from None
    if _is_from_change(open_repository(root), base, file, content):
        raise Refusal(
            f"--rulings {name} is part of the change, which cannot rule on itself; keep that "
            "file outside the work tree, or merge it first"
        )
    if len(content) > _MOST_FILE_BYTES:
        raise Refusal(f"--rulings {name} is larger than {_MOST_FILE_BYTES // 10**6} MB")
    try:
        data = json.loads(decode(content).strip() or "[]")
        listed = data.get("rulings", [data]) if isinstance(data, dict) else data
        entries = TypeAdapter(list[_Entry]).validate_python(listed)
    except ValidationError as error:
        raise Refusal(f"--rulings {name} is no list of rulings: {explain(error)}") from None
    except (ValueError, RecursionError) as error:
        raise Refusal(f"--rulings {name} is not JSON: {error}") from None
    if len(entries) > MOST_RULINGS:
        raise Refusal(f"--rulings {name} has {len(entries)} rulings; the limit is {MOST_RULINGS}")
    return [PersonRuling(**dict(each) | {"channel": each.channel or "file"}) for each in entries]


def _is_from_change(repository: Repository, base: str, file: Path, content: bytes) -> bool:
    top = repository.top
    if any(link.is_relative_to(top) for link in _links_to(file)):
        return True  # the change could point it anywhere
    real = Path(os.path.realpath(file))
    if not real.is_relative_to(top) or real.is_relative_to(top / ".git"):
        return False
    path, at_top = real.relative_to(top).as_posix(), ("-C", str(top))
    # Git calls no tracked file ignored, so this one cannot have come with a commit.
    if repository.run(*at_top, "check-ignore", "--", f"./{path}", ok=(0, 1, 128)):
        return False
    on_base = repository.call("cat-file", "blob", f"{base}:{path}", ok=(0, 128))
    return on_base.returncode != 0 or decode(on_base.stdout) != decode(content)


def _links_to(file: Path) -> Iterator[Path]:
    """Every link that is followed on the way to a file that opens."""
    for place in (file, *file.parents):
        if place.is_symlink():
            link = Path(os.path.realpath(place.parent), place.name)
            yield link
            yield from _links_to(link.parent / link.readlink())
