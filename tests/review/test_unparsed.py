"""Code that no grammar reads, and code that other code reads as text."""

import pytest

from tests.review.repos import BASE, TESTS, needs
from tests.review.test_controls import a_test

PRICE = """
    package Price;
    sub gross {
        return $_[0] * 119 / 100;
    }

    sub postage {
        return $_[0] >= 50 ? 0 : 5;
    }
    1;
"""
FIX = PRICE.replace("119", "121")
OLD = "use Test::More;\nuse Price;\nis(Price::gross(0), 0);\nis(Price::postage(9), 5);\n"
RATE = "is(Price::gross(100), 121, 'rate');\n"
TAX = "package Tax;\nsub of {\n    return $_[0] * 21 / 100;\n}\n1;\n"


@pytest.mark.parametrize(
    ("files", "test", "lacks"),
    [
        ({"Price.pm": FIX.replace("    sub gross", "    # 21% now\n    sub gross")}, RATE, {}),
        ({"Price.pm": FIX}, "", {"Price.pm": {"unwitnessed_edit", "few_breaks"}}),
        ({"Price.pm": FIX.replace(">=", ">")}, RATE, {"Price.pm": {"unwitnessed_edit"}}),
        ({"Tax.pm": TAX}, "use Tax;\nis(Tax::of(100), 21, 'tax');\n", {}),
        ({"Tax.pm": TAX}, "use Tax;\nok(1, 'loads');\n", {"Tax.pm": {"unguarded"}}),
    ],
)
def test_a_file_with_no_parser_gets_a_verdict(repo, files, test, lacks):
    needs("perl")
    base = {"Price.pm": PRICE, "t/price.t": OLD + "done_testing;\n"}
    repo.change(base, files | {"t/price.t": OLD + test + "done_testing;\n"})
    got = repo.review("perl -I. t/price.t")
    assert (got.lacks(), got.confirmed) == (lacks, not lacks)


PAGE = "from pathlib import Path\n\ndef page():\n    return Path('search.js').read_text()\n"


@pytest.mark.parametrize(
    ("line", "is_confirmed"),
    [
        ("assert '\"new\"' in __import__('page').page()", True),
        ("assert '\"new\"' in open('search.js').read()", False),
    ],
)
def test_a_script_is_data_only_if_the_source_reads_it(repo, line, is_confirmed):
    base = BASE | {"page.py": PAGE, "search.js": 'var host = "old";\n'}
    change = {"search.js": 'var host = "new";\n', "test_calc.py": TESTS + a_test("host", line)}
    assert repo.change(base, change).review().confirmed == is_confirmed
