"""Where a runner keeps no journal, as in a container, only its test files show what it left out."""

import re
from contextlib import suppress
from pathlib import Path

from reverdict.ecosystems import ecosystem_of, runner_named
from reverdict.ecosystems.bare import bare_code
from reverdict.ecosystems.paths import is_test_path
from reverdict.workspace.listing import list_files


def doubt_in_files(runner: str, folder: Path | None) -> str:
    """A saved capture has no folder."""
    kind = runner_named(runner)
    if not kind.drops_cases:
        return ""
    if not folder:
        return "a saved capture cannot show whether cases were left out; let Reverdict run it"
    for path in list_files(folder):
        if kind in ecosystem_of(path).runners and is_test_path(path) and (folder / path).is_file():
            with suppress(OSError):
                code = bare_code(path, (folder / path).read_bytes())
                if found := re.search(kind.drops_cases, code):
                    return f"`{found[0].strip('{; ')}` in {path} may have left cases out; remove it"
    return ""
