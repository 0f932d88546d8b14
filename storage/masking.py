"""What the journal does to every event and blob before it is stored."""

from collections.abc import Callable, Mapping
from typing import Protocol

from reverdict.fsm.events import Event
from reverdict.fsm.record import Digest, digest_of
from reverdict.fsm.texts import DIGEST, with_texts

Mask = Callable[[str], str]
"""Masking a text twice gives what masking it once does."""


class Secrets(Protocol):
    values: dict[str, str]
    """Those that are known now. With none, `mask` changes nothing."""

    def mask(self, text: str) -> str: ...


_NAMES_OF_THINGS = ("seat", "scope", "commit", "base")
"""These must match the run so far, or git, whatever has become a secret since."""


def masked(
    event: Event, blobs: Mapping[Digest, bytes], mask: Mask
) -> tuple[Event, dict[Digest, bytes]]:
    """A blob that changes gets a new digest, and the event then names it by that."""
    renamed, stored = {}, {}
    for digest, content in blobs.items():
        clean = in_bytes(mask, content)
        renamed[digest] = digest if clean == content else digest_of(clean)
        stored[renamed[digest]] = clean

    def change(text: str) -> str:
        return renamed.get(text, text) if DIGEST.fullmatch(text) else mask(text)

    return with_texts(event, change, _NAMES_OF_THINGS), stored


def in_bytes(change: Callable[[str], str], content: bytes) -> bytes:
    """A list of files may hold names that are no UTF-8."""
    return change(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")
