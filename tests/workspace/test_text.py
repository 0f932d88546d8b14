import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reverdict.workspace.text import decode

quick = settings(derandomize=True, max_examples=150, deadline=None, database=None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text", ["£5", "rent,£500", "Miete;400 €", "… “x”", "café", "Größe: ½ m²", "José;Müller"]
)
def test_short_files_come_out_right(text, encoding):
    assert decode(f"{text}\r\nend\r".encode(encoding)) == f"{text}\nend\n"


@pytest.mark.parametrize(
    "text",
    [
        "# coding: koi8-r é",
        '<meta charset="iso-8859-1">é',
        '<meta charset="iso-2022-kr">',
        "ID3,Größe",
        "a\x1b(Bb",
        "BM,é",
        "a\x01\x02\x03",
        "\x1b(Bé",
        "é\0a\0b\0",
        "+/v8-é",
        "£",
    ],
)
def test_utf8_that_looks_like_something_else(text):
    assert decode(text.encode(), "strict") == text


RUSSIAN = "статья;сумма\nРеклама в интернете;400\nАренда помещения;200\n"  # noqa: RUF001
JAPANESE = "項目,金額\nインターネットの広告について,400\n事務所の家賃を支払いました,200\n"


def among_rows(text):
    rows = "rent;200\n" * 6000
    return [text, rows + text, text + rows, text + "2024-01-05;1200\n" * 200]


@pytest.mark.parametrize(
    "text",
    [
        "Posten;Betrag\nBüromöbel für die Küche;400 €\nGebühren;200 €\n",
        "Marketing,£4000\nSeñor Ibáñez,£250\n",
        "nafn;upphæð\nÞórður;400\nauglýsingar á netinu;200\n",
        "item,cost\n" + "Rent,£40\nTax,€7\n" * 20,
    ],
    ids=lambda text: text[:4],
)
def test_western_tables_are_read(text):
    for table in among_rows(text):
        assert decode(table.replace("\n", "\r\n").encode("cp1252"), "strict") == table


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *((encoding, RUSSIAN) for encoding in ("cp1251", "cp866", "koi8-r")),
        *((encoding, JAPANESE) for encoding in ("cp932", "euc-jp")),
        ("cp1251", "Да;1\n"),
        ("cp1251", "Итого;1\n"),
        ("cp1250", "Załącznik do umowy;3\nŚrodki trwałe;4\n"),
        ("cp932", "①広告費,400\n㈱山田の家賃,200\n"),
        ("cp1253", "είδος;ποσό\nΕνοίκιο γραφείου;400\n"),  # noqa: RUF001
        ("cp1255", "פריט,סכום\nשכירות משרד,400\n"),  # noqa: RUF001
        ("gbk", "项目,金额\n广告费用,400\n办公室的租金,200\n员工的工资,300\n"),
        ("cp949", "항목,금액\n광고비,400\n사무실의 임대료를 이번 달에 지불하였습니다,200\n"),
    ],
    ids=lambda value: value[:7],
)
def test_other_code_pages_are_read_right_or_refused(encoding, text):
    for table in among_rows(text):
        content = table.encode(encoding)
        if decode(content) != table:
            assert decode(content) == content.decode("utf-8", "backslashreplace")
            with pytest.raises(UnicodeError):
                decode(content, "strict")


def test_big_endian_and_empty_files():
    assert decode("\ufeffprix 600 €".encode("utf-16-be")) == "prix 600 €"
    assert decode(b"") == decode(b"\xef\xbb\xbf") == decode(b"\xff\xfe") == ""


def test_one_accent_far_into_a_long_file():
    text = "plain line\n" * 5000 + "café\n"
    assert decode(text.encode("cp1252")) == decode(text.encode()) == text


@quick
@given(st.text(st.characters(codec="utf-8", exclude_characters="\r\ufeff")))
def test_any_utf8_is_read_as_utf8(text):
    assert decode(text.encode()) == text


@quick
@given(st.binary(min_size=5))
def test_any_bytes_give_text(content):
    assert "\r" not in decode(content)
