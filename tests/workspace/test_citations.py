import pytest

from reverdict.workspace.citations import check_citation, cited_path, cited_text
from reverdict.workspace.view import View
from tests.workspace import offices
from tests.workspace.folders import write

LINES = [f"filler {number}" for number in range(1, 41)]
LINES[19:21] = ["    if total  > cap:", "        raise Over(\u201cno\u201d)"]


@pytest.mark.parametrize(
    ("evidence", "quote", "expected"),
    [
        ("a b.py:20", "if total > cap:", "found"),
        ("./a b.py:20-21", 'if total>cap: raise Over("no")', "found"),
        ("a b.py:17", "if total > cap:\nraise Over", "found"),
        ("a b.py:23", "total > cap", "found"),
        ("`a b.py:L20-L21`", "total > cap", "found"),
        ("a b.py#L20", "total > cap", "found"),
        ("a b.py:20:8", "total > cap", "found"),
        ("wide.txt:20", "total > cap", "found"),
        ("a b.py:16", "total > cap", "wrong_quote"),
        ("a b.py:24", "total > cap", "wrong_quote"),
        ("a b.py:20", "total >= cap", "wrong_quote"),
        ("a b.py:900", "filler 40", "wrong_quote"),
        ("a b.py:20", " \n", "missing"),
        ("", "total", "missing"),
        ("a b.py", "total", "malformed"),
        ("a b.py:0", "filler 1", "malformed"),
        ("a b.py:21-20", "total", "malformed"),
        ("a b.py:" + "9" * 5000, "total", "malformed"),
        ("other.py:1", "total", "no_such_file"),
        (".env:1", "KEY=1", "no_such_file"),
        ("../outside.txt:1", "x", "no_such_file"),
    ],
    ids=lambda value: value[:24],
)
def test_citation(tmp_path, evidence, quote, expected):
    text = "\r\n".join(LINES)
    write(tmp_path, {"outside.txt": "x"})
    files = {"a b.py": text, "wide.txt": text.encode("utf-16"), ".env": "KEY=1"}
    assert check_citation(View(write(tmp_path / "p", files)), evidence, quote) == expected


def test_a_spreadsheets_cells_can_be_cited(tmp_path):
    rows = [("Item", "Cost"), (), ("a|b", 1200, "=B3*2"), (None, 7)]
    view = View(write(tmp_path, {"my plan.xlsx": offices.xlsx(*rows)}))
    expected = {
        ("Sheet!B3", "1200"): "found",
        ("'sheet'!$b$3", "1,200"): "found",
        ("Sheet!C3", "=B3*2"): "found",
        ("Sheet!A1:B4", "| Item | Cost |"): "found",
        ("Sheet!B4", "7"): "found",
        ("Sheet!B3", "120"): "wrong_quote",
        ("Sheet!B2", "1200"): "wrong_quote",
        ("Sheet!A3", "1200"): "wrong_quote",
        ("Other!B3", "1200"): "wrong_quote",
    }
    assert {c: check_citation(view, f"my plan.xlsx:{c[0]}", c[1]) for c in expected} == expected
    assert "row 1: | Item | Cost |" in cited_text(view, "my plan.xlsx:Sheet!B3")
    assert cited_path("my plan.xlsx:Sheet!A1:B4") == "my plan.xlsx"
