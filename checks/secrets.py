"""Replaces secrets with labels, and labels with secrets.

Each spelling of each value has a label of its own, so masking loses nothing that two texts differ
by, and can be undone by whoever still knows the values. Counting reads the raw output, so masking
never changes a count. Mask before clipping: of a cut secret, only a long part is recognised.
"""

import json
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Self, TypeVar
from urllib.parse import quote

from reverdict.checks.secret_values import SHORT, Secret, in_common_use, in_key_files, in_variables
from reverdict.fsm.texts import with_texts

LABEL = re.compile(r"\[masked ([\w.#-]+)(?: (\d{1,6}):(\d{1,6}))?\]", re.ASCII)
"""With two numbers, it stands for that slice of the value."""

_PART = 12
"""The least of a secret that is recognised alone, as when a runner shortens a message."""
_PROBE = 6
_NOT_A_WORD = re.compile(r"\d|[a-z][A-Z]")

T = TypeVar("T")


class Masker:
    def __init__(self, environ: Mapping[str, str], also: Iterable[str] = ()) -> None:
        self.values: dict[str, str] = {}
        """By the name in its label."""
        self._names: dict[str, str] = {}
        self._numbers: dict[str, Iterator[int]] = defaultdict(lambda: count(2))
        self._ordinary: set[str] = set()
        self._given = list(in_variables(environ, set(also)))
        self._learn(self._given)

    @classmethod
    def of_folder(cls, root: Path, also: Iterable[str] = (), public: str = "") -> Self:
        """For this process's environment and the folder's key files."""
        masker = cls(os.environ, also)
        masker._weigh([*masker._given, *in_key_files(root.resolve())], root, public)
        return masker

    def look_again(self, root: Path) -> None:
        """A check may have written a key file."""
        if new := [each for each in in_key_files(root) if each.value not in self._names]:
            self._weigh(new, root, "")

    def pin(self, values: Mapping[str, str]) -> None:
        """Give these values the names that they had in an earlier process."""
        others = [(name, v) for name, v in self.values.items() if v not in values.values()]
        self.values = dict(values)
        self._names = {value: name for name, value in values.items()}
        self._ordinary -= {*values.values()}
        for name, value in others:
            self._name(name, value)
        self._index()

    def mask(self, text: str) -> str:
        if not self._forms:
            return text
        pieces, done = [], 0
        for start, end, label in self._found(text):
            pieces += [text[done:start], label]
            done = end
        # Again, as a label makes a whole word of a short secret that stood right beside it.
        return self.mask("".join([*pieces, text[done:]])) if pieces else text

    def mask_part(self, text: str, start: int, end: int) -> str:
        """`text[start:end]` masked, with a secret that crosses either cut masked too."""
        for first, last, _ in self._found(text):
            start = first if first < start < last else start
            end = last if first < end < last else end
        return self.mask(text[start:end])

    def clip(self, text: str, most: int) -> str:
        """Unmasked, for a text that must be matched with others, but never cut inside a secret."""
        if len(text) <= most:
            return text
        return text[: next((s for s, end, _ in self._found(text) if s < most < end), most)]

    def masked(self, value: T) -> T:
        return with_texts(value, self.mask)

    def unmask(self, text: str, only: Collection[str] | None = None) -> str:
        """Never for what a model wrote, which could then use a secret by naming it."""

        def value(label: re.Match[str]) -> str:
            name, start, end = label.groups()
            if name not in self.values or (only is not None and name not in only):
                return label[0]
            return self.values[name][int(start) : int(end)] if start else self.values[name]

        return LABEL.sub(value, text)

    def names_in(self, text: str) -> set[str]:
        """Of the secrets that the text holds in the clear."""
        return {name for _, _, label in self._found(text) for name, _, _ in LABEL.findall(label)}

    def _weigh(self, secrets: Collection[Secret], root: Path, public: str) -> None:
        sure = {each.value for each in secrets if not each.is_doubtful}
        common = in_common_use({each.value for each in secrets} - sure, root, public)
        self._ordinary |= {form for value in common for form in _spellings(value)}
        self._learn(secrets)

    def _learn(self, secrets: Iterable[Secret]) -> None:
        for name, value, _ in secrets:
            name = re.sub(r"[^\w.-]", "_", name, flags=re.ASCII)
            # The label must not give away what it hides.
            is_telling = value in name or len(name) > 60 or re.search(r"\d\D*\d\D*\d\D*\d", name)
            for form in _spellings(value):
                self._name("KEY" if is_telling or not name else name, form)
        self._index()

    def _name(self, wanted: str, value: str) -> None:
        if value not in self._names:
            base = wanted.partition("#")[0]
            others = (f"{base}#{number}" for number in self._numbers[base])
            name = (
                next(n for n in others if n not in self.values) if wanted in self.values else wanted
            )
            self.values[name], self._names[value] = value, name

    def _index(self) -> None:
        forms = sorted(self._names.keys() - self._ordinary, key=lambda form: (-len(form), form))
        self.longest = max((len(form.encode(errors="replace")) for form in forms), default=0)
        """In bytes: how far past a cut a reader must look to see the whole of any secret."""
        self._forms = forms
        long = [
            form
            for form in sorted(forms, key=lambda form: "#" not in self._names[form])
            if len(form) > _PART and _NOT_A_WORD.search(form) and not re.search(r"://|\s", form)
        ]
        places = [(form, at) for form in long for at in range(len(form) - _PROBE + 1)]
        self._probes = {form[at : at + _PROBE]: (form, at) for form, at in places}
        self._sieve = {form[at : at + _PROBE] for form, at in places if at % _PROBE == 0}
        """Any part holds one of these, and they are far quicker to look for."""

    def _found(self, text: str) -> Iterator[tuple[int, int, str]]:
        """In order. Labels are passed over, so masking twice changes nothing."""
        present = [_pattern_of(form) for form in self._forms if form in text]
        done = 0
        for found in re.finditer("|".join([LABEL.pattern, *present]), text):
            yield from self._parts(text, done, found.start())
            if found[0] in self._names:
                yield *found.span(), f"[masked {self._names[found[0]]}]"
            elif found[1] not in self.values:  # it only looks like a label, and may hold anything
                yield from self._inside(text, found.start(1), found.end(1))
            done = found.end()
        yield from self._parts(text, done, len(text))

    def _inside(self, text: str, start: int, end: int) -> Iterator[tuple[int, int, str]]:
        return ((start + a, start + b, label) for a, b, label in self._found(text[start:end]))

    def _parts(self, text: str, done: int, limit: int) -> Iterator[tuple[int, int, str]]:
        """Any part that is long enough covers one of the places that are probed."""
        if all(text.find(piece, done, limit) < 0 for piece in self._sieve):
            return
        for at in range(done, limit - _PROBE + 1, _PROBE):
            if (hit := self._probes.get(text[at : at + _PROBE])) and at >= done:
                form, shift = hit[0], at - hit[1]
                start, end = at, at + _PROBE
                while start > max(done, shift) and text[start - 1] == form[start - 1 - shift]:
                    start -= 1
                while end < min(limit, shift + len(form)) and text[end] == form[end - shift]:
                    end += 1
                if end - start >= _PART and _NOT_A_WORD.search(text, start, end):
                    yield start, end, f"[masked {self._names[form]} {start - shift}:{end - shift}]"
                    done = end


def _spellings(secret: str) -> list[str]:
    """Twice escaped, too: a runner escapes a test's id, and a list of tests is stored as JSON."""
    once = [secret, json.dumps(secret)[1:-1], repr(secret)[1:-1]]
    again = [json.dumps(form, ensure_ascii=False)[1:-1] for form in once]
    return [*once, quote(secret.encode(errors="replace"), ""), *again]


def _pattern_of(form: str) -> str:
    """A short value is masked only as a whole word."""
    literal = re.escape(form)
    whole = rf"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])){literal}(?![A-Za-z0-9])"
    return literal if len(form) >= SHORT else whole
