"""How a Django project or app starts its tests, which cannot load without its settings."""

import posixpath
import re

from reverdict.ecosystems.projects import Folder, is_aside

_SCRIPT = re.compile(r"(tests?/)?run[-_]?tests?\.py")
_SETTINGS = re.compile(r"(.*/)?(test\w*/(\w+/)?(test_)?settings|test_?settings)(/__init__)?\.py")
_NAMED_SETTINGS = re.compile(
    r"""(?:--settings[= ]|DJANGO_SETTINGS_MODULE *[=:] *)["']?(\w[\w.]*)"""
)


def django_arguments(folder: Folder, tests: list[str]) -> list[str] | None:
    """For the interpreter. None for a project that is not Django's."""
    files = sorted((f for f in folder.files if not is_aside(f)), key=lambda f: f.count("/"))
    scripts = [file for file in files if _SCRIPT.fullmatch(file)]
    managers = [file for file in files if posixpath.basename(file) == "manage.py"]
    for file in (*scripts, *managers):
        if "django" not in folder.text(file).lower():
            continue
        if file in scripts:
            return [file]
        # Left to itself it looks from where it is started, and only into packages. The slash
        # keeps it from taking the folder for a module.
        place = posixpath.dirname(file)
        holds_all = place and all(test.startswith(f"{place}/") for test in tests)
        return [file, "test", *([f"{place}/"] if holds_all else [])]
    named = _NAMED_SETTINGS.findall(folder.text("tox.ini", "Makefile", "pyproject.toml"))
    named += [
        file.removesuffix(".py").removesuffix("/__init__").removeprefix("src/").replace("/", ".")
        for file in files
        if _SETTINGS.fullmatch(file) and re.search(r"(?m)^INSTALLED_APPS\b", folder.text(file))
    ]
    return ["-m", "django", "test", f"--settings={named[0]}"] if named else None
