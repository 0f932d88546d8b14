import json

import pytest

from reverdict.workspace.profile import detect
from tests.workspace.folders import repository, write

CASE = "import unittest\nclass TestA(unittest.TestCase):\n    def test_a(self): pass\n"
FUNCTION = "def test_a(): pass\n"
PYTEST = "python3 -m pytest"
UNITTEST = "python3 -m unittest discover"
DJANGO = {"setup.py": "", "tests/test_a.py": CASE, "tests/settings.py": "INSTALLED_APPS = []"}
BY_SETTINGS = "python3 -m django test --settings="
ON_PATH = "PYTHONPATH=.${PYTHONPATH:+:$PYTHONPATH}"
PLACEHOLDER = 'echo "Error: no test specified; add one" && exit 1'


def package(test=None, *, at="", **keys):
    return {f"{at}package.json": json.dumps(keys | ({"scripts": {"test": test}} if test else {}))}


WORKSPACE = package(workspaces=["packages/*"]) | package("jest", at="packages/a/")
CASES = {
    "python": [
        ({"pyproject.toml": "[tool.pytest.ini_options]"}, PYTEST),
        ({"requirements.txt": "pytest>=8\r\n".encode("utf-16")}, PYTEST),
        ({"setup.cfg": "[tool:pytest]"}, PYTEST),
        ({"tox.ini": "", "tests/test_a.py": CASE, "tests/test_b.py": FUNCTION}, PYTEST),
        ({"pyproject.toml": "not [toml", "tests/conftest.py": ""}, PYTEST),
        ({"pytest.ini": "", "src/a/__init__.py": ""}, f"{PYTEST} -o pythonpath=src"),
        ({"pytest.ini": "", "src/a/__init__.py": "", "src/a/fast.c": ""}, PYTEST),
        ({"pytest.ini": "", ".venv/bin/python": ""}, ".venv/bin/python -m pytest"),
        ({"pytest.ini": "", "poetry.lock": ""}, "poetry run python -m pytest"),
        ({"Pipfile": 'pytest = "*"'}, "pipenv run python -m pytest"),
        (
            {"pyproject.toml": "[project.optional-dependencies]\nqa=['pytest']", "uv.lock": ""},
            "uv run --frozen --extra qa python -m pytest",
        ),
        ({"setup.py": "# no pytest here", "test/test_a.py": CASE}, f"{UNITTEST} -s test"),
        ({"tests/__init__.py": "", "tests/test_a.py": CASE}, f"{UNITTEST} -s tests -t ."),
        ({"a_test.py": CASE}, f"{UNITTEST} -s . -p '*_test.py'"),
        ({"manage.py": "import django", "shop/tests.py": CASE}, "python3 manage.py test"),
        (DJANGO | {"runtests.py": "import django"}, "python3 runtests.py"),
        (DJANGO | {"tests/runtests.py": "import django"}, f"{ON_PATH} python3 tests/runtests.py"),
        (
            DJANGO | {"tests/manage.py": "import django"},
            f"{ON_PATH} python3 tests/manage.py test tests/",
        ),
        (DJANGO | {"example/manage.py": "import django"}, f"{BY_SETTINGS}tests.settings"),
        (DJANGO | {"tox.ini": "DJANGO_SETTINGS_MODULE = tests.ci"}, f"{BY_SETTINGS}tests.ci"),
        (DJANGO | {"requirements.txt": "pytest"}, f"{BY_SETTINGS}tests.settings"),
        (DJANGO | {"runtests.py": "import django", "requirements.txt": "pytest-django"}, PYTEST),
        (
            {"setup.py": "ext_modules", "test_a.py": FUNCTION, "a.cpython-311.so": ""},
            f"python3 setup.py -q build_ext --inplace --force && {PYTEST}",
        ),
        ({"pyproject.toml": "exclude = ['.pytest_cache']", "a.py": ""}, None),
        ({"plan.md": "", "check.py": ""}, None),
        ({"setup.py": "", "Makefile": "test:\n\t./run"}, "make test"),
    ],
    "node": [
        (package("jest"), "npm test"),
        (package("jest") | {"pnpm-lock.yaml": ""}, "pnpm test"),
        (package("jest") | {"yarn.lock": ""}, "yarn test"),
        (package("jest") | {"bun.lockb": ""}, "bun run test"),
        (package("jest", packageManager="pnpm@9.0.0"), "pnpm test"),
        (package("echo start && mocha"), "npm test"),
        (package("jest --watchAll"), "npm test -- --no-watchAll"),
        (package("react-scripts test"), "CI=true npm test"),
        (package("turbo run test"), "TURBO_FORCE=true npm test"),
        (package(PLACEHOLDER), None),
        (package(PLACEHOLDER, devDependencies={"vitest": "4"}), "npx --no-install vitest run"),
        (
            package(devDependencies={"mocha": "12"}) | {"test/unit/a.js": ""},
            "npx --no-install mocha --recursive",
        ),
        ({"a.test.mjs": "import test from 'node:test'"}, "node --test"),
        (WORKSPACE, "npm test --workspaces --if-present"),
        (WORKSPACE | package(PLACEHOLDER, at="packages/b/"), "(cd packages/a && npm test)"),
        (
            WORKSPACE | package("jest", at="site/"),
            "npm test --workspaces --if-present && (cd site && npm test)",
        ),
        ({"package.json": '{"scripts": [], "workspaces": 3}'}, None),
        ({"package.json": "[" * 100_000}, None),
    ],
    "rust": [
        ({"Cargo.toml": "[package]", "fuzz/Cargo.toml": ""}, "cargo test"),
        ({"Cargo.toml": "[workspace]", "crates/a/Cargo.toml": ""}, "cargo test --workspace"),
        ({"main.rs": ""}, None),
    ],
    "go": [
        ({"go.mod": ""}, "go test ./..."),
        ({"go.mod": "", "a.go": "", "v2/go.mod": ""}, "go test ./... && (cd v2 && go test ./...)"),
    ],
    "maven": [({"pom.xml": "<module>a</module>", "a/pom.xml": ""}, "mvn test")],
    "gradle": [
        ({"build.gradle.kts": ""}, "gradle test"),
        ({"settings.gradle": "", "gradlew": "", "app/build.gradle": ""}, "sh ./gradlew test"),
    ],
    "ruby": [
        ({"Gemfile": "gem 'rspec'"}, "bundle exec rspec"),
        ({"Gemfile": "", "spec/a_spec.rb": ""}, "rspec"),
        ({"Gemfile": "gem 'rake'", "Rakefile": "Rake::TestTask.new"}, "bundle exec rake test"),
        ({"Gemfile": "", "Rakefile": "task :deploy"}, None),
    ],
    "php": [
        ({"composer.json": '{"scripts": {"test": "phpunit"}}'}, "composer test"),
        (
            {"composer.json": '{"require-dev": {"phpunit/phpunit": "9"}}', "tests/ATest.php": ""},
            "vendor/bin/phpunit tests",
        ),
        ({"composer.json": "{}"}, None),
    ],
    "make": [({"Makefile": "lint test: all\n\t./run"}, "make test")],
    "unknown": [
        ({}, None),
        ({"plan.md": "", "Makefile": "test := 1\n.PHONY: test\npretest:\n\techo test: x"}, None),
        ({"examples/a/package.json": "{}", "node_modules/a/package.json": "{}"}, None),
    ],
}


@pytest.mark.parametrize(
    ("stack", "files", "command"),
    [(stack, files, command) for stack, cases in CASES.items() for files, command in cases],
)
def test_stack_and_test_command(tmp_path, stack, files, command):
    profile = detect(write(tmp_path, files))
    assert (profile.stack, profile.test_command) == (stack, command)


def test_a_monorepo_lists_every_stack_and_says_what_has_no_runner(tmp_path):
    files = {
        **dict.fromkeys(["api/pytest.ini", "api/shop/a.py", "api/tests/test_a.py"], ""),
        **dict.fromkeys(["my web/src/a.ts", "admin/composer.json", "admin/index.php"], ""),
        **package("vitest", at="my web/"),
        "api/tests/fixtures/go.mod": "",
    }
    profile = detect(repository(tmp_path, files))
    assert (profile.stack, set(profile.stacks)) == ("python", {"python", "node", "php"})
    assert profile.test_command == f"(cd api && {PYTEST}) && (cd 'my web' && npm test)"
    assert profile.source_dirs == ("admin", "api/shop", "my web/src")
    assert (profile.test_dirs, profile.vcs) == (("api/tests",), "git")
    assert profile.notes == "No test runner was found for admin (php)."
    assert detect(tmp_path / "my web").test_command == "npm test"


def test_java_folders(tmp_path):
    files = ["pom.xml", "src/main/java/com/example/A.java", "src/test/java/com/example/ATest.java"]
    profile = detect(write(tmp_path, dict.fromkeys(files, "")))
    assert (profile.source_dirs, profile.test_dirs) == (("src/main",), ("src/test",))


def test_a_copy_uses_the_environment_of_the_original(tmp_path):
    original = write(tmp_path / "original", {".venv/bin/python": ""})
    profile = detect(write(tmp_path / "copy", {"pytest.ini": ""}), installed=original)
    assert profile.test_command == ".venv/bin/python -m pytest"
