"""Makes a pip outside any virtual environment install as with `--user`.

It runs in the project's interpreter, so it keeps to Python 3.7 and its standard library.
"""

from __future__ import annotations

import os
import sys


class PipWatcher:
    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        # An uninstall would reach the user's own packages, so pip goes on refusing that.
        if name == "pip._internal" and "uninstall" not in sys.argv:
            os.environ["PIP_REQUIRE_VIRTUALENV"] = "0"
            if not any(word.startswith(("--target", "-t", "--prefix")) for word in sys.argv):
                os.environ["PIP_USER"] = "1"


if __name__ == "reverdict_pip" and sys.prefix == sys.base_prefix:
    sys.meta_path.insert(0, PipWatcher())
