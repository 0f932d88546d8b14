"""A bundle: one run, the runs that it builds on and their blobs, as a .tar.gz.

    manifest.json        the format, and each run's id and head hash
    manifest.json.sig    optional; it covers all the rest, since a head covers its events and blobs
    runs/ID.jsonl        the stored rows
    blobs/HEX            each blob, under its SHA-256

A bundle is read only if all of its bytes are intact and it holds nothing else. Nothing is ever
unpacked to disk. The same runs and key always give the same bytes.
"""

from __future__ import annotations

import gzip
import io
import json
import tarfile
import zlib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import StrictInt, ValidationError

from reverdict.fsm.errors import BrokenLog, Refusal
from reverdict.fsm.plan import Link
from reverdict.fsm.record import Digest, Record, digest_of, to_json
from reverdict.storage.chain import Row
from reverdict.storage.history import evidence

if TYPE_CHECKING:
    from reverdict.storage.signatures import PrivateKey, PublicKey

FORMAT = 1
MOST_BYTES = 256 * 2**20
"""Unpacked."""
MOST_FILES = 50_000
MANIFEST, SIGNATURE = "manifest.json", "manifest.json.sig"
_GZIP = b"\x1f\x8b"


class _Manifest(Record):
    reverdict_bundle: StrictInt
    runs: tuple[Link, ...]
    """The exported run, then each that it builds on."""


class _Line(Record):
    run_id: str
    seq: StrictInt
    type: str
    version: StrictInt
    at: str
    payload: str
    """The stored JSON as a string, since the hash covers its exact bytes."""
    hash: str


@dataclass(frozen=True)
class Bundle:
    runs: Mapping[str, list[Row]]
    """The exported run first."""
    blobs: Mapping[Digest, bytes]
    signer: PublicKey | None = None

    @property
    def run_id(self) -> str:
        return next(iter(self.runs))

    @property
    def heads(self) -> tuple[Link, ...]:
        return tuple(Link(run=run, head=rows[-1].hash) for run, rows in self.runs.items())

    def untrusted(self, keys: Collection[PublicKey]) -> str | None:
        """Why none of these keys vouches for it."""
        if self.signer is None:
            return "it is not signed"
        if self.signer not in keys:
            return f"it is signed by {self.signer.fingerprint}, not by a key that was given"
        return None

    def rows(self, run_id: str) -> Iterator[Row]:
        return iter(self.runs.get(run_id, ()))

    def blob(self, digest: Digest) -> bytes:
        if digest not in self.blobs:
            raise BrokenLog(f"blob {digest} is missing")
        return self.blobs[digest]

    def doubtful(self, digests: Collection[Digest]) -> Collection[Digest]:
        return digests


def pack(bundle: Bundle, key: PrivateKey | None = None) -> bytes:
    listing = _Manifest(reverdict_bundle=FORMAT, runs=bundle.heads).model_dump()
    files = {MANIFEST: f"{to_json(listing, indent=2)}\n".encode()}
    if key:
        files[SIGNATURE] = key.sign_file(files[MANIFEST])
    for run_id, rows in bundle.runs.items():
        lines = (to_json(row._asdict() | {"payload": row.payload.decode()}) for row in rows)
        files[f"runs/{run_id}.jsonl"] = "".join(f"{line}\n" for line in lines).encode()
    files |= {_blob_name(digest): content for digest, content in bundle.blobs.items()}
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    if stream.tell() > MOST_BYTES or len(files) > MOST_FILES:
        raise _too_large(f"run {bundle.run_id}")
    return gzip.compress(stream.getbuffer(), compresslevel=6, mtime=0)


def read(path: Path) -> Bundle:
    """Raises `BrokenLog` for a bundle that was cut or edited, and `Refusal` for any other file."""
    try:
        files = _unpack(path)
        return _verified(_manifest(path, files), files)
    except BrokenLog as error:
        raise BrokenLog(f"bundle {path}: {error}") from None


def _unpack(path: Path) -> dict[str, bytes]:
    try:
        with path.open("rb") as file:
            if (start := file.peek(2)[:2]) != _GZIP[: len(start)]:
                raise _no_bundle(path)
            if path.stat().st_size > MOST_BYTES:
                raise _too_large(str(path))
            content = gzip.GzipFile(fileobj=file).read(MOST_BYTES + 1)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise BrokenLog("it is cut short or damaged; get it again") from None
    except OSError as error:
        raise Refusal(f"cannot read {path}: {error.strerror}") from None
    if len(content) > MOST_BYTES:
        raise _too_large(str(path))
    if not content:
        raise BrokenLog("it is empty; get it again")
    files: dict[str, bytes] = {}
    try:
        with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as archive:
            for count, entry in enumerate(archive):
                if count >= MOST_FILES:
                    raise _too_large(str(path))
                if entry.isdir():
                    continue
                name = entry.name.removeprefix("./")
                if entry.type != tarfile.REGTYPE or entry.issparse() or name in files:
                    raise BrokenLog(f"its entry {name!r} is no plain file, or is there twice")
                files[name] = content[entry.offset_data : entry.offset_data + entry.size]
    except (tarfile.TarError, ValueError, RecursionError):
        if not files:
            raise _no_bundle(path) from None
        raise BrokenLog("it is cut short or damaged; get it again") from None
    return files


def _manifest(path: Path, files: Mapping[str, bytes]) -> _Manifest:
    if MANIFEST not in files:
        raise _no_bundle(path)
    try:
        listing = json.loads(files[MANIFEST])
        if listing["reverdict_bundle"] > FORMAT:
            raise Refusal(f"{path} was written by a newer Reverdict; upgrade to read it")
        manifest = _Manifest.model_validate(listing)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise BrokenLog("its manifest is damaged") from None
    if manifest.reverdict_bundle != FORMAT or not manifest.runs:
        raise BrokenLog("its manifest is damaged")
    return manifest


def _verified(manifest: _Manifest, files: dict[str, bytes]) -> Bundle:
    listing, signer = files.pop(MANIFEST), None
    if SIGNATURE in files:
        from reverdict.storage.signatures import signer_of

        signer = signer_of(listing, files.pop(SIGNATURE))
    ids = [link.run for link in manifest.runs]
    runs = {run: _rows(run, files.pop(f"runs/{run}.jsonl", b"")) for run in ids}
    blobs = {digest_of(content): content for content in files.values()}
    for name, content in files.items():
        if name != _blob_name(digest_of(content)):
            raise BrokenLog(f"its file {name!r} was altered or added")
    needed = Bundle(*evidence(Bundle(runs, blobs), ids[0]))
    if needed.heads != manifest.runs:
        raise BrokenLog("its runs do not end where its manifest says, so they were cut or replaced")
    if len(needed.blobs) != len(blobs):
        raise BrokenLog("it holds a blob that no event names")
    return Bundle(needed.runs, needed.blobs, signer)


def _rows(run_id: str, content: bytes) -> list[Row]:
    rows = []
    for number, text in enumerate(io.BytesIO(content), start=1):
        try:
            line = _Line.model_validate_json(text)
        except ValidationError:
            raise BrokenLog(f"run {run_id}: event {number} is damaged") from None
        if (line.run_id, line.seq) != (run_id, number):
            raise BrokenLog(f"run {run_id}: event {number} is missing, or out of its place")
        payload = line.payload.encode()
        rows.append(Row(run_id, number, line.type, line.version, line.at, payload, line.hash))
    return rows


def _blob_name(digest: Digest) -> str:
    return f"blobs/{digest.removeprefix('sha256:')}"


def _no_bundle(path: Path) -> Refusal:
    return Refusal(
        f"{path} is not a bundle; name a file that `reverdict export` wrote, or a log with --db"
    )


def _too_large(what: str) -> Refusal:
    return Refusal(
        f"{what} is over a bundle's limits of {MOST_BYTES // 2**20} MiB unpacked and "
        f"{MOST_FILES:,} files; pass on the log itself, and read it with --db"
    )
