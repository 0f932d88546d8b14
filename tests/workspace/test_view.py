import os
import unicodedata
from datetime import date

import pytest

from reverdict.workspace.view import MOST_FILE_BYTES, Unreadable, View, Withheld
from tests.workspace import offices
from tests.workspace.folders import repository, write

KEY = "-----BEGIN " + "PRIVATE KEY-----\n" + "A" * 64 + "\n"
SHOWN = {".gitignore": "private/\n", "a.py": "a = 1\r\n", "auth/credentials.py": "x"}
HIDDEN = [
    *(".env", "app/.env.production", "prod.env", "tls/SERVER.PEM", "id_rsa", "server.key.bak"),
    *(".aws/config", "secrets.yaml", "private/notes.md", ".reverdict/log.db", "runs.db"),
    "node_modules/x.js",
]


@pytest.fixture(params=[write, repository])
def view(request, tmp_path):
    root = write(request.param(tmp_path / "p", SHOWN | {".env": "x"}), dict.fromkeys(HIDDEN, "x"))
    write(tmp_path, {"outside.txt": "x", "p-other/a.py": "x"})
    links = {
        "to_outside": "../outside.txt",
        "up": "..",
        "to_key": ".env",
        "to_ignored": "private/notes.md",
        "to_folder": "private",
        "loop": "loop",
        "fine": "a.py",
    }
    for name, target in links.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe")
    return View(root, skip=["runs.db"])


def test_only_the_folders_own_files_are_listed_and_read(view):
    assert view.files() == (".gitignore", "a.py", "auth/credentials.py", "fine")
    for path in ("a.py", "./a.py", "fine", "auth/../a.py", str(view.root / "a.py")):
        assert (view.withheld(path), view.read(path)) == (None, "a = 1\n")


def test_everything_else_is_withheld_with_a_reason(view):
    paths = [
        *HIDDEN,
        *("to_outside", "up/outside.txt", "to_key", "to_ignored", "to_folder/notes.md", "loop"),
        *("../outside.txt", "../p-other/a.py", str(view.root.parent / "outside.txt"), "pipe"),
        *(".git/config", "auth", "", "missing", "a\0b", "\ud800", "x" * 5000),
    ]
    for path in paths:
        with pytest.raises(Withheld) as refusal:
            view.read(path)
        assert view.withheld(path) == refusal.value.reason, path


def test_nothing_is_learned_about_what_exists_outside(view):
    assert view.withheld("../outside.txt") == view.withheld("../missing.txt")
    assert view.withheld("up/outside.txt") == view.withheld("up/missing.txt")


def test_a_private_key_is_withheld_under_any_name(tmp_path):
    files = {"deploy": KEY, "gcp.json": KEY.replace("\n", "\\n"), "parse.py": KEY[:27] + '"\n'}
    view = View(write(tmp_path, files | {"wide.txt": KEY.encode("utf-16")}))
    for name in ("deploy", "gcp.json", "wide.txt"):
        assert view.withheld(name) == "it holds a private key"
        with pytest.raises(Withheld):
            view.read(name)
    assert view.withheld("parse.py") is None


def test_names_as_other_systems_spell_them(tmp_path):
    view = View(write(tmp_path, {unicodedata.normalize("NFD", "docs/été.md"): "x"}))
    assert view.read("docs\\été.md") == "x"


def test_what_is_not_text_or_too_large_says_so(tmp_path):
    view = View(write(tmp_path, {"a.png": b"\x89PNG\0\0", "old.doc": b"\xd0\xcf\0", "big.txt": ""}))
    os.truncate(tmp_path / "big.txt", MOST_FILE_BYTES + 1)
    for name, reason in {"a.png": "not text", "old.doc": "as .docx", "big.txt": "20 MB"}.items():
        with pytest.raises(Unreadable, match=reason):
            view.read(name)


def test_pdf_word_and_excel(tmp_path):
    pytest.importorskip("markitdown", reason="needs the docs extra")
    files = {
        "plan.PDF": offices.pdf("The cap is 600."),
        "plan.docx": offices.docx("Le plafond est 600 €."),
        "plan.xlsx": offices.xlsx(
            ["item", "cost"],
            ["ads", 420],
            [None, "tools"],
            ["NA", 12.5],
            [date(2026, 3, 1), "=SUM(B2:B4)"],
        ),
        "scan.pdf": offices.pdf(""),
        "cut.docx": offices.docx("x")[:40],
    }
    view = View(write(tmp_path, files))
    assert view.read("plan.PDF").strip() == "The cap is 600."
    assert view.read("plan.docx").strip() == "Le plafond est 600 €."
    assert view.read("plan.xlsx").strip().split("\n")[-4:] == [
        *("row 2: | ads | 420 |", "row 3: |  | tools |", "row 4: | NA | 12.5 |"),
        "row 5: | 2026-03-01 | =SUM(B2:B4) |",
    ]
    with pytest.raises(Unreadable, match="OCR"):
        view.read("scan.pdf")
    with pytest.raises(Unreadable, match="damaged"):
        view.read("cut.docx")
