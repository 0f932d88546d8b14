"""A first `reverdict.toml`. It changes nothing until a comment in it is made a setting."""

import json
from pathlib import Path

from reverdict.fsm.errors import Refusal
from reverdict.workspace.settings import FILE_NAME

_TEXT = """\
# How Reverdict judges changes to this project. A review reads this file from the base branch.

# The commands that must pass. With none, the detected test command is used.
# [[checks]]
# command = {command}

[review]
# Paths that no test could show, as .gitignore takes them. Styles, images, fonts, translations,
# vendored files, stories, examples and benchmarks need no entry. "!*.svg" takes a default back.
# no_test_needed = ["src/generated/"]

# Paths whose changes always wait for a person.
# needs_person = ["migrations/", "/reverdict.toml"]

# Reasons that are reported without holding the change, as while a team tries the gate out.
# warn = ["change_unwitnessed", "code_removed"]

# Ids of tests that are known to be flaky.
# quarantine = []

# Let commits of the types refactor, perf and style declare themselves refactors.
# allow_refactor_trailer = true
"""


def write_starter(root: Path, test_command: str | None) -> str:
    command = json.dumps(test_command or "make test", ensure_ascii=False)
    try:
        with (root / FILE_NAME).open("x", encoding="utf-8") as file:
            file.write(_TEXT.format(command=command))
    except FileExistsError:
        raise Refusal(f"there is a {FILE_NAME} already; edit that, or remove it first") from None
    return FILE_NAME
