"""What the models of a review are given to read. A plan that has it measures first."""

from collections.abc import Iterator

from reverdict.fsm.record import Digest, Record


class Share(Record):
    """As much of the change as one critic can read with care."""

    files: tuple[str, ...]
    diff: Digest
    """With each changed function entire, and its lines numbered."""
    callers: Digest


class Dossier(Record):
    messages: Digest
    """Those of the commits, whole."""
    installed: str = ""
    shares: dict[str, Share]
    """By id. There is at least one."""
    unseen: tuple[str, ...] = ()
    """Changed files that no share holds whole, each with the cause."""

    def blobs(self) -> Iterator[Digest]:
        yield self.messages
        yield from (blob for each in self.shares.values() for blob in (each.diff, each.callers))
