"""What a file is for, as far as its path tells.

Whatever is not recognised is source, which has the most to show.
"""

import fnmatch
import posixpath
import re
from collections.abc import Collection, Iterable
from pathlib import PurePosixPath

from reverdict.ecosystems import known, language_of
from reverdict.ecosystems.ecosystem import any_of
from reverdict.fsm.review.change import Kind


def _names(globs: str, more: Iterable[str] = ()) -> re.Pattern[str]:
    return re.compile("|".join(map(fnmatch.translate, [*globs.split(), *more])) or "(?!)")


_TEST_FOLDERS = _names(
    "test tests __tests__ spec testdata test_data test-data e2e *_tests *-tests unittests",
    known().test_folders,
)
_TOP_TEST_FOLDERS = {"testing", "t", "specs", "fixtures"}
_TEST_FILES = _names("*.test.* *.snap", known().test_files)
_RUNNER_FILES = _names("", known().runner_files)
_DEPENDENCY_FILES = _names("*.lock", known().dependency_files)
_STUB_FILES = _names("version version.txt", known().stub_files)
_IMAGE_RECIPES = "dockerfile* *.dockerfile containerfile*"
_IMAGE_FILES = _names(_IMAGE_RECIPES)
_BUILD_FILES = _names(
    f"""{_IMAGE_RECIPES} *compose.y*ml compose.*.y*ml docker-compose* reverdict.toml
    renovate.json* codecov.y*ml appveyor.yml azure-pipelines.yml jenkinsfile netlify.toml
    vercel.json lefthook.y*ml mise.toml flake.nix typos.toml _typos.toml codeowners
    *.sublime-project *.code-workspace *.iml""",
    known().build_files,
)
_TOOL_CONFIG = any_of(known().tool_configs)
_DOC_FOLDERS = {"doc", "docs", "documentation", "changelog.d", "newsfragments", "man"}
_DOC_SUFFIXES = {".md", ".mdx", ".markdown", ".rst", ".adoc", ".pdf", ".example", ".sample"}
_PICTURE_SUFFIXES = {".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".ico"}
_DOC_FILES = re.compile(
    r"(readme|licen[cs]e|copying|notice|authors|contributors|contributing|changelog|changes|history"
    r"|news|todo|thanks|credits|security|code_of_conduct|maintainers|citation|agents|claude)"
    r"([-_]\w+)*(\.(md|rst|txt|adoc|cff|markdown|mit|apache|bsd))?|mkdocs\.ya?ml|pkg-info"
)
_SCRIPT_FOLDERS = {
    *("scripts", "script", "tools", "misc", "hack", "dev", "ci", "examples", "example"),
    *("bench", "benches", "benchmark", "benchmarks", "perf", "demo", "demos", "samples"),
}
_SCRIPT_FILES = _names(
    "bench.* benchmark*.* *.bench.* *_bench.* *_benchmark.* *.stories.* release.sh"
)


def package_of(path: str, files: Collection[str]) -> str:
    """The nearest folder with a manifest. One inside the tests is a fixture, not a package."""
    for folder in PurePosixPath(path).parents[:-1]:
        is_aside = any(_TEST_FOLDERS.match(part.lower()) for part in folder.parts)
        is_aside |= bool({"examples", "example", *_DOC_FOLDERS} & set(folder.parts))
        found = (name for name in known().manifests if f"{folder}/{name}" in files)
        if not is_aside and any(not _is_module(f"{folder}/{name}", files) for name in found):
            return str(folder)
    return "."


def _is_module(path: str, files: Collection[str]) -> bool:
    """A manifest that is code, as `setup.py` is, may be a module like any other."""
    language = language_of(path)
    return bool(language and f"{posixpath.dirname(path)}/{language.package_file}" in files)


def depth_of_tests(folder: str) -> int:
    """How many of a folder's names lead to the first that holds tests. 0 if none does."""
    names = folder.lower().split("/")
    depths = (depth for depth, name in enumerate(names, 1) if _TEST_FOLDERS.match(name))
    return 1 if names[0] in _TOP_TEST_FOLDERS else next(depths, 0)


def is_test_path(path: str, files: Collection[str] = ()) -> bool:
    """With the tree's `files`, its path counts from its package."""
    return kind_by_path(path, package_of(path, files) if files else ".") is Kind.TESTS


def is_named_as_test(path: str) -> bool:
    return bool(_TEST_FILES.match(PurePosixPath(path).name.lower()))


def is_image_recipe(path: str) -> bool:
    return bool(_IMAGE_FILES.match(posixpath.basename(path).lower()))


def is_in_script_folder(path: str, package: str) -> bool:
    return path.removeprefix(f"{package}/").split("/")[0].lower() in _SCRIPT_FOLDERS


def is_runner_configuration(path: str) -> bool:
    name = PurePosixPath(path).name
    return (
        bool(_RUNNER_FILES.match(name.lower()))
        or name in known().manifests + known().steering_files
    )


def kind_by_path(path: str, package: str) -> Kind:
    inner = PurePosixPath(path.lower() if package == "." else path[len(package) + 1 :].lower())
    name, folders = inner.name, inner.parts[:-1]
    top = folders[0] if folders else ""
    is_code = language_of(path) is not None
    if _RUNNER_FILES.match(name) or _TEST_FILES.match(name) or top in _TOP_TEST_FOLDERS:
        return Kind.TESTS
    if _DEPENDENCY_FILES.match(name) or (top == "requirements" and not is_code):
        return Kind.DEPENDENCIES
    if _DOC_FILES.fullmatch(name) and not any(map(_TEST_FOLDERS.match, folders[:-1])):
        return Kind.DOCS
    if any(map(_TEST_FOLDERS.match, folders)):
        return Kind.TESTS
    if top in _DOC_FOLDERS:
        return Kind.DOCS
    if _STUB_FILES.match(name):
        return Kind.COSMETIC
    if _is_build(name, folders, is_code):
        return Kind.DOCS if inner.suffix in _DOC_SUFFIXES else Kind.BUILD
    if top in _SCRIPT_FOLDERS or (not folders and _SCRIPT_FILES.match(name)):
        return Kind.SCRIPT if is_code else Kind.BUILD
    is_loose_picture = not folders and inner.suffix in _PICTURE_SUFFIXES
    return Kind.DOCS if inner.suffix in _DOC_SUFFIXES or is_loose_picture else Kind.SOURCE


def _is_build(name: str, folders: tuple[str, ...], is_code: bool) -> bool:
    if name.startswith(".") or (folders and folders[0].startswith(".")):
        return True
    # Deep in the source, `setup.py` is a module like any other.
    could_be = not (folders and is_code)
    return could_be and bool(_BUILD_FILES.match(name) or _TOOL_CONFIG.fullmatch(name))
