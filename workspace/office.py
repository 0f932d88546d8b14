"""PDF, Word and Excel files as text, through the `docs` extra. Nothing leaves the machine."""

import io
import logging
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from datetime import datetime, time

from reverdict.fsm.errors import Refusal

KINDS = {".pdf": "PDF", ".docx": "Word", ".xlsx": "Excel", ".xlsm": "Excel"}
OLD_KINDS = {".doc": ".docx", ".odt": ".docx", ".xls": ".xlsx", ".ods": ".xlsx", ".pptx": ".pdf"}
"""Formats that are not read, each with the one to save it as."""

MOST_PAGES = 500
MOST_UNPACKED_BYTES = 30_000_000


def office_text(content: bytes, suffix: str) -> str:
    """A Refusal's message is a reason, as `Withheld` takes one."""
    kind = KINDS[suffix]
    try:
        if kind == "PDF":
            _refuse_long(content)
        else:
            _refuse_huge(content)
        text = "\n".join(_sheets(content)) if kind == "Excel" else _markdown(content, suffix)
    except Refusal:
        raise
    except Exception as error:  # each parser has its own errors for a damaged file
        if isinstance(error, ImportError) or isinstance(error.__cause__, ImportError):
            raise Refusal(
                f"{kind} files need the `docs` extra; in Reverdict's folder, "
                "run `pip install '.[docs]'`"
            ) from None
        raise Refusal(
            f"it is damaged, locked with a password or no {kind} file ({type(error).__name__}); "
            "save it again"
        ) from None
    if not text.strip():
        raise Refusal("it holds no text; if it is a scan, run OCR on it first")
    return text.replace("\f", "\n")


def _refuse_long(content: bytes) -> None:
    from pdfminer.pdfpage import PDFPage

    logging.getLogger("pdfminer").setLevel(logging.CRITICAL)
    if len(list(PDFPage.get_pages(io.BytesIO(content), maxpages=MOST_PAGES + 1))) > MOST_PAGES:
        raise Refusal(f"it has over {MOST_PAGES} pages; split it")


def _refuse_huge(content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
            raise Refusal(f"it unpacks to over {MOST_UNPACKED_BYTES // 10**6} MB; split it")


def _markdown(content: bytes, suffix: str) -> str:
    from markitdown import DocumentConverter, StreamInfo, converters

    # One converter, chosen by us: the general one guesses the format and can fetch URLs.
    by_suffix: dict[str, type[DocumentConverter]] = {
        ".pdf": converters.PdfConverter,
        ".docx": converters.DocxConverter,
    }
    return by_suffix[suffix]().convert(io.BytesIO(content), StreamInfo(extension=suffix)).markdown


def _sheets(content: bytes) -> Iterator[str]:
    """A line for each row. Not markitdown's table, which prints blanks and "NA" alike as NaN."""
    from openpyxl import load_workbook  # type: ignore[import-untyped, unused-ignore]

    warnings.filterwarnings("ignore", module="openpyxl")
    # A workbook that a script wrote has no value for its formulas, so those are shown instead.
    values, formulas = (
        load_workbook(io.BytesIO(content), read_only=True, data_only=data_only).worksheets
        for data_only in (True, False)
    )
    for sheets in zip(values, formulas, strict=True):
        yield f"## {sheets[0].title}"
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs record a wrong size, which would cut rows off
        rows = zip(*(sheet.values for sheet in sheets), strict=True)
        for number, (row, written) in enumerate(rows, start=1):
            cells = [_cell(b if a is None else a) for a, b in zip(row, written, strict=True)]
            if any(cells):
                yield f"row {number}: | {' | '.join(cells)} |"


def cells_in(lines: Sequence[str], sheet: str, cells: str) -> dict[int, list[str]]:
    """In a workbook's text: the cells such as `D8` or `B2:D8`, by the index of their line."""
    corners = re.findall(r"([A-Z]+)(\d+)", cells.upper().replace("$", ""))
    columns = [sum((ord(c) - 64) * 26**n for n, c in enumerate(name[::-1])) for name, _ in corners]
    rows, found, title = [int(row) for _, row in corners], {}, None
    for index, line in enumerate(lines if corners else ()):
        title = line[3:].casefold() if line.startswith("## ") else title
        row = re.fullmatch(r"row (\d+): \|(.*)\|", line)
        if row and title == sheet.casefold() and min(rows) <= int(row[1]) <= max(rows):
            found[index] = re.split(r"(?<!\\)\|", row[2])[min(columns) - 1 : max(columns)]
    return found


def _cell(value: object) -> str:
    match value:
        case None:
            return ""
        case float():
            return f"{value:.15g}"  # the digits that Excel itself shows
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case _:
            return " ".join(str(value).split()).replace("|", "\\|")
