"""A person's ruling. It names the content that it concerns, and holds while that is unchanged."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Literal, NamedTuple

from reverdict.fsm.record import Digest, Record


class PersonRuling(Record):
    id: str
    """Of the objection or the reason."""
    content: Digest
    ruling: Literal["upheld", "dismissed"]
    reason: str
    by: str
    channel: str
    """How it reached us, such as `cli`, or the address of a comment."""
    about: str = ""
    """What was ruled on, in words."""
    at: str | None = None
    debate: str | None = None
    """The run whose agents raised the point. None for a ruling from a file."""
    despite_probe: bool = False
    """An objection was upheld though its probe had passed, so that probe no longer settles it."""

    @property
    def upholds(self) -> bool:
        return self.ruling == "upheld"

    def is_about_the_same(self, other: "PersonRuling") -> bool:
        is_same_point = self.debate is not None and (self.debate, self.id) == (
            other.debate,
            other.id,
        )
        return self.content == other.content or is_same_point


def given_last(rulings: Sequence[PersonRuling]) -> list[PersonRuling]:
    """Those of the latest `rule`, which share their time."""
    return [
        *(each for each in rulings[:-1] if each.at and each.at == rulings[-1].at),
        *rulings[-1:],
    ]


class Fate(StrEnum):
    UPHELD = "upheld"
    DISPUTED = "disputed"
    """Its probe was reproduced, and no verifier upheld it."""
    OPEN = "open"
    FIXED = "fixed"
    DISMISSED = "dismissed"
    PRE_EXISTING = "pre_existing"
    MINOR = "minor"
    """These two are real, by a verifier's ruling, and only warn."""
    NOTED = "noted"
    """It does not block, and nobody ruled on it."""

    @property
    def stands(self) -> bool:
        return self in (Fate.UPHELD, Fate.DISPUTED, Fate.OPEN)


class Decision(NamedTuple):
    """What became of an objection."""

    fate: Fate
    content: Digest
    """What a ruling on it is tied to."""
    person: PersonRuling | None
    """The ruling that decides it now."""
