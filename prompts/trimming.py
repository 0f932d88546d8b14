"""Keeps a prompt bounded at any group size, and remembers what it had to cut."""

from collections.abc import Iterable, Mapping


class Trimmer:
    def __init__(self) -> None:
        self.trimmed: dict[str, None] = {}

    def note(self, name: str) -> None:
        self.trimmed[name] = None

    def cut(self, name: str, text: str, most: int) -> str:
        """Keeps the start and the end, where conclusions and failures stand."""
        if len(text) <= most:
            return text
        self.note(name)
        head, tail = most - most // 3, most // 3
        return f"{text[:head]}\n[{len(text) - most} characters cut]\n{text[len(text) - tail :]}"

    def first(self, name: str, entries: Iterable[str], room: int) -> str:
        """Those that fit, each whole, and a count of the rest."""
        kept, left_out = [], 0
        for entry in entries:
            if len(entry) > room:
                left_out += 1
                self.note(name)
            else:
                kept.append(entry)
                room -= len(entry) + 1
        return "\n".join(kept) + f"\n[{left_out} more did not fit]" * bool(left_out)

    def share(self, texts: Mapping[str, str], room: int) -> dict[str, str]:
        """What short texts leave of the room goes evenly to the long ones."""
        if sum(map(len, texts.values())) <= room:
            return dict(texts)
        most = room
        for done, size in enumerate(sorted(map(len, texts.values()))):
            most = max(room, 0) // (len(texts) - done)
            if size > most:
                break
            room -= size
        return {name: self.cut(name, text, most) for name, text in texts.items()}
