"""The interface of a language. Each default is the answer that lets the least pass unmeasured."""

import posixpath
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

from reverdict.ecosystems.runner import Runner


@dataclass(frozen=True)
class Definition:
    """A test, as it is written."""

    name: str
    group: str
    """Its class or its innermost suite."""
    line: int
    text: str


@dataclass(frozen=True)
class Splice:
    """Bytes to put in place of others."""

    start: int
    end: int
    text: bytes


@dataclass(frozen=True)
class Binding:
    """A name that a file defines, imports or exports, outside any function."""

    name: str
    """It ends in `*` if it stands for all that another module has."""
    seen_in: str | None = None
    """If it is private, how the paths of the files that could name it begin."""
    owner: str = ""
    """The class or type that it is a member of."""
    acts: bool = False
    """It can matter though nothing names it: it registers itself, overrides, or runs code."""
    stand_ins: tuple[str, ...] = ()
    """Qualified names that serve in its place from another file, such as a base class's."""
    text: str = ""
    """For an import, a statement that imports this name alone."""
    module: str = ""
    """For an import, what it loads, as `Language.imports` spells it."""
    member: str = ""
    """For an import, what it takes from that module. Empty for the module itself."""
    is_used: bool = True
    """For an import, whether the file itself names it."""
    may_act: bool = False
    """For an import, that nothing tells whether it is a leftover or there for its effect."""

    @property
    def qualified(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name


class Language:
    controllable = True
    compiled = False
    package_file = ""
    """The file that makes a folder a package, and is loaded with anything in it."""
    index_name = ""
    """The name, without a suffix, of a file that is imported by its folder's name."""
    import_endings: tuple[str, ...] = ()
    """What may follow an imported path to make it a file's."""
    has_dotted_modules = False
    """A command may name a file as `folder.module`."""
    shares_definitions = False
    """It has no import of a file: definitions are simply there for the whole package."""
    has_modules = False
    """What one file defines is out of the others' sight, unless they import it."""
    has_tests_in_source = False
    needs_test_files = False
    """Other code may refer to a test file, so none can be taken away."""
    narrowed_by: type[Runner] | None = None
    """The runner that picks its tests by name, so that no file need be edited."""

    def __init__(self, name: str, *suffixes: str) -> None:
        self.name, self.suffixes = name, suffixes

    def shape(self, content: bytes, without: Collection[str] = ()) -> str | None:
        """What the file does: equal for two that differ in comments, formatting or inner tests.

        The bindings named in `without` are left out. None when the file does not parse.
        """
        return None

    def parses(self, content: bytes) -> bool:
        return False

    def untyped_shape(self, content: bytes) -> str | None:
        """As `shape`, less the annotations that are evaluated but change nothing."""
        return self.shape(content)

    def surely_differs(self, old: bytes, new: bytes) -> bool:
        """A quick look, which spares most changes the comparing of whole files.

        Both may be just the lines of one function.
        """
        return False

    def types(self, content: bytes) -> object:
        """What only a type checker would find fault with, for comparing."""
        return None

    def rewritten_docs(self, old: bytes, new: bytes, path: str) -> set[str]:
        """The names by which code could get at the documentation that differs. `*` is any."""
        return set()

    def docs_read(self, content: bytes, path: str) -> set[str]:
        """The names whose documentation this file reads when it runs."""
        return set()

    def bindings(self, content: bytes, path: str) -> list[Binding]:
        return []

    def removable(self, content: bytes) -> set[str]:
        """The names that `shape` can leave out."""
        return {each.qualified for each in self.bindings(content, "")}

    def only_defines(self, content: bytes) -> bool:
        """Whether loading it is sure to do nothing but bind names, its imports aside."""
        return False

    def acts_of_tests(self, content: bytes) -> list[str] | None:
        """What loading a file of tests does, but for defining and importing. None if unknown."""
        return None

    def is_private_module(self, path: str, read: Callable[[str], bytes]) -> bool:
        """Whether the language keeps even its public names from other projects."""
        return False

    def imports(self, content: bytes) -> set[str]:
        """What it imports, as paths without a suffix. Relative ones start with a dot."""
        return set()

    def modules_meant(self, imported: str, importer: str) -> list[str]:
        """The module paths that one of `imports` may mean in that file."""
        path = posixpath.normpath(posixpath.join(posixpath.dirname(importer), imported))
        return [path.removesuffix("/index")] if imported.startswith(".") else []

    def imports_module(self, content: bytes, importer: str, module: str) -> bool:
        """In a way that `imports` cannot spell."""
        return False

    def top_of_package(self, path: str, files: Collection[str]) -> str | None:
        """The outermost `package_file` above that file."""
        above = (
            f"{folder}/{self.package_file}" for folder in PurePosixPath(path).parents[:-1][::-1]
        )
        return next((file for file in above if file in files), None)

    def is_version_file(self, path: str, content: bytes) -> bool:
        """One that a build tool writes."""
        return False

    def text_of_code(self, content: bytes) -> str:
        """Its shape, or all of it if it does not parse."""
        shape = self.shape(content)
        return content.decode(errors="replace") if shape is None else shape

    def inner_tests(self, content: bytes) -> object:
        """The tests inside a source file, for comparing."""
        return []

    def with_tests(self, code: bytes, tests: bytes) -> bytes:
        """The file `code`, with the inner tests of the file `tests`."""
        return code

    def tests(self, content: bytes) -> list[Definition]:
        return []

    def keeping(self, content: bytes, kept: Collection[Definition]) -> bytes:
        """A test file that runs these of its tests, and as few others as can be managed."""
        return content

    def skipping(self, content: bytes, kept: Collection[Definition], marker: str) -> bytes | None:
        """As `keeping`, but the others are skipped, so that the runner still names them."""
        return None

    def makes_tests(self, content: bytes) -> bool:
        """Whether a test file may make tests at run time, which its runner cannot list."""
        return False

    def makes_tests_alone(self, content: bytes) -> bool:
        """Whether its own text decides which those are, whatever the source holds."""
        return False

    def listing(self, content: bytes) -> bytes:
        """Such a file, made to name its tests and run none."""
        return content

    def with_test_functions(self, code: bytes, tests: bytes) -> bytes:
        """A source file that the runner takes tests from, with those of the file `tests`."""
        return code

    def without_styles(self, content: bytes) -> bytes:
        """Less what only says how something looks."""
        return content

    def markup(self, content: bytes) -> list[Splice]:
        """The lines that make a difference, and that its grammar does not read."""
        return []

    def broken_markup(self, line: bytes) -> Iterable[bytes]:
        return ()

    def marked(self, content: bytes, mark: str) -> bytes | None:
        """The file, made to create the file `mark` when it is loaded. None if it cannot be."""
        return None

    def poisoned(self, content: bytes) -> bytes:
        """The file, made not to build or parse."""
        return b"}) reverdict canary ({\n"


def spliced(content: bytes, splices: Iterable[Splice]) -> bytes:
    """The splices must not overlap."""
    parts, done = [], 0
    for splice in sorted(splices, key=lambda each: (each.start, each.end)):
        parts += [content[done : splice.start], splice.text]
        done = splice.end
    return b"".join([*parts, content[done:]])
