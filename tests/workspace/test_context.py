import pytest

from reverdict.fsm.errors import Refusal
from reverdict.workspace.context import read_documents
from reverdict.workspace.view import View
from tests.workspace.folders import write

FILES = {
    "plan.md": "plan",
    "budget, final.csv": "a;1\r\n".encode("utf-16"),
    "notes/a.txt": "café".encode("cp1252"),
    "notes/photo.png": b"\0",
    "notes/.DS_Store": "",
    "notes/.env": "KEY=1",
    "draft.tmp": "draft",
    ".gitignore": "*.tmp",
}


@pytest.fixture
def read(tmp_path):
    view = View(write(write(tmp_path, {"outside.md": ""}) / "p", FILES))
    (view.root / "link.md").symlink_to("../outside.md")
    (view.root / "empty").mkdir()
    return lambda *names: read_documents(view, names, most_chars=1000)


def test_lists_commas_in_names_absolute_paths_and_repeats(read, tmp_path):
    documents = read("plan.md, budget, final.csv,", str(tmp_path / "p/notes/a.txt"), "./plan.md")
    assert [(document.path, document.text) for document in documents] == [
        *(("plan.md", "plan"), ("budget, final.csv", "a;1\n"), ("notes/a.txt", "café")),
    ]


def test_a_folder_stands_for_its_files(read):
    withheld = {document.path: bool(document.withheld) for document in read("notes/")}
    assert withheld == {"notes/.env": True, "notes/a.txt": False, "notes/photo.png": True}


def test_keys_and_ignored_files_are_withheld(read):
    assert [(d.text, bool(d.withheld)) for d in read("notes/.env,draft.tmp")] == [("", True)] * 2


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("plan.md,typo.md", "no file typo.md"),
        ("../outside.md", "outside"),
        ("link.md", "outside"),
        ("notes/photo.png", "not text"),
        ("empty", "no files"),
        ("x" * 5000, "no file"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(read, name, cause):
    with pytest.raises(Refusal, match=cause):
        read(name)


def test_the_room_is_shared_fairly_and_no_line_is_cut_in_two(tmp_path):
    view = View(write(tmp_path, {"a": "cost 700\n" * 500, "b": "short", "c": "x" * 5000}))
    long, short, unbroken = read_documents(view, ["a,b,c"], most_chars=205)
    assert (long.text, long.clipped) == ("cost 700\n" * 11, True)
    assert (short.text, short.clipped) == ("short", False)
    assert (unbroken.text, unbroken.clipped) == ("x" * 100, True)


def test_a_file_of_unknown_encoding_is_refused_by_name_but_open_to_a_review(tmp_path):
    view = View(write(tmp_path, {"data/a.csv": "Да;1".encode("cp1251")}))
    with pytest.raises(Refusal, match=r"data/a.csv: it is not UTF-8.*save it as UTF-8"):
        read_documents(view, ["data/a.csv"], most_chars=1000)
    (document,) = read_documents(view, ["data"], most_chars=1000)
    assert (document.text, "not UTF-8" in document.withheld) == ("", True)
    assert view.read("data/a.csv") == r"\xc4\xe0;1"
