"""Ruby, with Bundler, RSpec, Minitest and test-unit."""

import os
import re
from pathlib import Path

from reverdict.ecosystems.ecosystem import Ecosystem, words
from reverdict.ecosystems.members import grammars_of
from reverdict.ecosystems.projects import Folder, InstalledTools, Stack
from reverdict.ecosystems.ruby.language import Ruby
from reverdict.ecosystems.ruby.runners import Minitest, Rspec, TestUnit
from reverdict.ecosystems.runner import Invocation
from reverdict.ecosystems.tasks import Purpose

_RUBY_TEST = re.compile(r"test/(.*/)?(test_[^/]*|[^/]*_test)\.rb")
_RAKE_TEST = re.compile(
    r"""TestTask\.(new|create)\b(?![ (]+[:"'](?!test\b))|task[ (]+[:"']?test\b"""
)
_LOAD_RUBY_TESTS = """-Ilib -Itest -e 'Dir["./test/**/{test_*,*_test}.rb"].each { require _1 }'"""


def _tools(folder: Folder) -> InstalledTools:
    bundled = folder.has("Gemfile")
    gems = folder.text("Gemfile", "Gemfile.lock", *folder.find("*.gemspec"))

    def run(program: str, gem: str) -> str:
        """Bundler refuses to run a gem that the bundle lacks."""
        return f"bundle exec {program}" if bundled and re.search(rf"\b{gem}\b", gems) else program

    has_tests = any(map(_RUBY_TEST.fullmatch, folder.files))
    has_specs = any(file.startswith("spec/") and file.endswith("_spec.rb") for file in folder.files)
    names_rspec = folder.has(".rspec") or "rspec" in gems
    commands = []
    if (has_specs and (names_rspec or "minitest" not in gems)) or (names_rspec and not has_tests):
        commands.append(run("rspec", "rspec"))
    if has_tests and folder.has("bin/rails"):
        commands.append("ruby bin/rails test")
    elif (has_tests or not commands) and _RAKE_TEST.search(folder.text("Rakefile")):
        commands.append(run("rake test", "rake"))
    elif has_tests:
        commands.append(run(f"ruby {_LOAD_RUBY_TESTS}", "(minitest|test-unit)"))
    return InstalledTools(
        " && ".join(commands) or None,
        lint=run("rubocop", "rubocop") if folder.has(".rubocop.yml") else None,
        package_manager="bundler" if bundled else None,
    )


def _prepare(run: Invocation) -> None:
    if run.counted:
        run.add("SPEC_OPTS", " ", f'--require "{run.hooks}/rspec.rb"')
        run.add("RUBYLIB", os.pathsep, str(run.hooks), first=True)
        if not re.search(r"\s", str(run.hooks)):  # which this variable cannot quote
            run.add("RUBYOPT", " ", f"-r{run.hooks}/test_unit.rb")


_RUBY = Ruby("ruby", ".rb")
ECOSYSTEM = Ecosystem(
    languages=(_RUBY,),
    grammars=grammars_of(_RUBY),
    missing_names=(
        r"undefined method \S+ for (?!nil)|uninitialized constant|\b(Load|Syntax)Error: ",
        r"wrong number of arguments|(unknown|missing) keywords?: |to respond to ",
        r"(private|protected) method \S+ called|does not implement",
    ),
    assertions=(r"\)\.(to|not_to|to_not) |\.(must|wont)_|\brefute",),
    isolated_env=(lambda env, folder: {"DISABLE_SPRING": "1"},),  # a server with the code loaded
    stacks=(Stack("ruby", ("Gemfile",), (".rb",), _tools),),
    runners=(Rspec, Minitest, TestUnit),
    test_files=("*_spec.rb", "*_test.rb"),
    runner_files=(".rspec",),
    dependency_files=("gemfile",),
    launchers=("bundle exec",),
    shells=("bundler",),
    load_errors=(r".*\((?:Load|Syntax)Error\)$|\S+\.rb:\d+: syntax error",),
    hooks=(Path(__file__).with_name("hooks"),),
    hook_variables=("SPEC_OPTS", "RUBYLIB", "RUBYOPT"),
    prepare=(_prepare,),
    focus_markers=(r"f(it|describe|context)[ (]\s*['\"]",),
    installed_folders=("vendor",),
    generated=(r"\.rb$",),
    passed_variables=words("GEM_HOME GEM_PATH RBENV_ROOT RBENV_VERSION"),
    install_parts=("rbenv.d",),
    stores=(("GEM_HOME", ".gem/ruby", ("gems", "specifications", "extensions")),),
    task_programs=("rake", "rails"),
    checkers={"rubocop|standardrb": Purpose.LINT, "srb tc|steep check": Purpose.TYPES},
    floors=(r"(minimum_coverage)[ (](?:line: *)?([\d.]+)",),
    focus_code=(
        r'f(?:it|describe|context|specify)[ (]\s*(?:""|[A-Z]).*(?:\bdo\b|\{)',
        r"(?:RSpec\.)?(?:it|describe|context|specify)\b.*, *(?::focus\b|focus: *true)",
        r"RSpec\.fdescribe\b",
    ),
)
