"""The base's policy: what needs no test, what needs a person, and what only warns."""

import re

import pytest

from reverdict.api import project, rulings
from reverdict.fsm.errors import Refusal
from reverdict.review.change.classify import classify
from reverdict.review.planning import FolderChange
from reverdict.workspace.settings import ReviewSettings, parse_settings
from tests.review.repos import BASE, FIXED, HONEST

SHOP = {
    "package.json": '{"name": "shop"}',
    "src/index.js": 'require("./examples/used.js");\n',
}
WORDS, CODE = 'export default { hello: "%s" };\n', "export const f = () => '%s';\n"
FILES = {
    **dict.fromkeys(
        (
            *("src/site.css", "web/LOGO.SVG", "src/de/LC_MESSAGES/a.po", "vendor/x/y.go"),
            *("static/vendor/slider.js", "src/_vendor/six.py", "src/Price.stories.js"),
            *("benchmarks/gross.js", "examples/a/b.js", "config/locales/de.yml"),
            "fuzz/fuzz_targets/parse.rs",
            *("src/i18n/pt-BR/common.yaml", "src/resources/messages_de.properties"),
        ),
        (CODE, "no_test_needed"),
    ),
    "src/locales/en.ts": (WORDS, "no_test_needed"),
    "src/locales/de.ts": (CODE, "source"),
    "src/locales/currencies.json": ('["%s"]', "source"),
    "src/shop/vendor/models.js": (CODE, "source"),
    "src/examples/used.js": (CODE, "source"),
    "src/stories/feed.js": (CODE, "source"),
    "scripts/deploy.js": (CODE, "script"),
    "test/look.css": (CODE, "tests"),
}


def kinds(repo, **policy):
    found = FolderChange(repo.root, None, ())
    files = classify(found.versions, found.base, (), ReviewSettings(**policy)).files
    return {file.path: file.kinds[0] for file in files}


def test_the_defaults_spare_only_what_no_test_could_show(repo):
    old, new = ({path: text % word for path, (text, _) in FILES.items()} for word in "ab")
    assert kinds(repo.change(SHOP | old, new)) == {path: kind for path, (_, kind) in FILES.items()}
    chosen = kinds(repo, no_test_needed=("!*.css", "src/stories/", "test/"))
    assert [chosen[p] for p in ("src/site.css", "src/stories/feed.js", "test/look.css")] == [
        *("source", "no_test_needed", "tests")
    ]


@pytest.mark.parametrize(
    ("now", "kind"),
    [
        ('<b className="p-2 flex">{n}</b>', "no_test_needed"),
        ("<b>{n}</b>", "no_test_needed"),
        ('<b className="p-1" data-testid="sum">{n}</b>', "no_test_needed"),
        ('<b className="p-1" data-turbo="false">{n}</b>', "source"),
        ('<b className="p-2">{n + 1}</b>', "source"),
        ('<b className={n ? "a" : "b"}>{n}</b>', "source"),
        ('<b className="p-1" hidden>{n}</b>', "source"),
        ('<b  className="p-1">{n}</b>', "cosmetic"),
    ],
)
def test_a_components_class_names_are_styles(repo, now, kind):
    old, new = (
        f"export const B = ({{ n }}) => {x};\n" for x in ('<b className="p-1">{n}</b>', now)
    )
    assert kinds(repo.change({"src/b.tsx": old}, {"src/b.tsx": new})) == {"src/b.tsx": kind}


PAGE = """
def page(ok):
    return '<style>\\n' + CSS + '</style>' + ('<b class="{}">' if ok else '<b class="{}">') + '{}'

CSS = '''
b {{ margin: {} }}
'''
"""
SAVED = '<style>\n\nb {{ margin: {} }}\n</style><b class="{}">{}'


@pytest.mark.parametrize(
    ("source", "saved", "kind"),
    [
        (("good", "bad", "Hi", 1), (1, "good", "Hi"), "no_test_needed"),
        (("fine", "bad", "Hi", 0), (0, "fine", "Hi"), "no_test_needed"),
        (("good", "bad", "Bye", 1), (1, "good", "Bye"), "tests"),
        (("bad", "good", "Hi", 0), (0, "bad", "Hi"), "tests"),
        (("good", "bad", "Hi", 1), (2, "good", "Hi"), "tests"),
    ],
    ids=["a rule", "a class", "and a word", "branches swapped", "not as the source has it"],
)
def test_a_snapshot_may_follow_a_change_of_style(repo, source, saved, kind):
    path = "tests/__snapshots__/page.html"
    old = {"page.py": PAGE.format("good", "bad", "Hi", 0), path: SAVED.format(0, "good", "Hi")}
    repo.change(old, {"page.py": PAGE.format(*source), path: SAVED.format(*saved)})
    assert kinds(repo)[path] == kind
    assert kinds(repo, no_test_needed=("!*",))[path] == "tests"


def test_a_shell_script_that_a_dockerfile_runs_is_packaging(repo):
    paths = ("scripts/start.sh", "scripts/restart.sh", "scripts/migrate.py", "scripts/deploy.sh")
    image = 'COPY scripts/deploy.sh .\nRUN scripts/migrate.py\nCMD ["sh", "scripts/start.sh"]\n'
    old, new = (dict.fromkeys(paths, f"#!/bin/sh\n{word}\n") for word in ("true", "false"))
    got = kinds(repo.change(old | {"Dockerfile": image}, new))
    assert [got[path] for path in paths] == ["build", "script", "script", "script"]


def test_but_not_an_old_one_that_the_change_has_it_run(repo):
    change = dict.fromkeys(("scripts/old.sh", "scripts/new.sh"), "#!/bin/sh\nfalse\n")
    image = {"Dockerfile": "RUN scripts/old.sh\nRUN scripts/new.sh\n"}
    got = kinds(repo.change({"scripts/old.sh": "#!/bin/sh\ntrue\n"}, change | image))
    assert [got[path] for path in change] == ["script", "build"]


def test_code_does_not_escape_by_moving_to_a_spared_folder(repo):
    repo.change({"a.js": CODE % "a"}, {"a.js": None, "vendor/a.js": CODE % "a"})
    assert kinds(repo)["vendor/a.js"] == "source"


@pytest.mark.parametrize(
    ("path", "old", "same", "other"),
    [
        ("a.json", '{"a":1,"b":2}', '{\n  "a": 1,\n  "b": 2\n}', '{"b":2,"a":1}'),
        ("a.json", "[1]", "[ 1 ]", "[1.0]"),
        ("a.json", "[1]", "[1]\n", '["1"]'),
        ("a.toml", "a=1", "# one\na = 1", "a = true"),
        ("a.yaml", "a: [no]", "# none\na:\n  - no", "a: ['no']"),
    ],
)
def test_data_that_holds_the_same_is_cosmetic(repo, path, old, same, other):
    assert kinds(repo.change({path: old}, {path: same})) == {path: "cosmetic"}
    assert kinds(repo.write({path: other})) == {path: "source"}


def test_a_spared_file_is_named_in_the_headline_and_carries_no_code(repo):
    got = repo.change(BASE | {"site.css": "a {}"}, {"site.css": "b {}"}).review()
    assert got.confirmed
    assert "by policy, no test is needed for site.css" in got.verdict.reason
    assert [(part.grade_, part.exempt) for part in got.outcome.parts] == [("exempt", "policy")]
    assert repo.write({"calc.py": FIXED}).review().codes == {"change_unwitnessed"}


def test_a_listed_path_waits_for_a_person_until_it_changes_again(repo):
    policy = {"reverdict.toml": '[review]\nneeds_person = ["*.md"]\n', "pay.md": "a"}
    got = repo.change(BASE | policy, {"pay.md": "b"}).review()
    assert got.codes == {"needs_person"}
    rulings.rule("last", "needs_person", ruling="dismissed", reason="Read.", repo=repo.root)
    assert repo.review().confirmed
    assert repo.write({"pay.md": "c"}).review().codes == {"needs_person"}


def test_a_warned_reason_shows_and_holds_only_once_a_person_upholds_it(repo):
    policy = {"reverdict.toml": '[review]\nwarn = ["change_unwitnessed"]\n'}
    got = repo.change(BASE | policy, {"calc.py": FIXED}).review()
    assert got.confirmed
    assert got.verdict.reason.startswith("despite change_unwitnessed, of which the policy only")
    assert [(each.how, "half" in each.detail) for each in got.verdict.settled] == [("warned", True)]
    ruled = rulings.rule(
        "last", "change_unwitnessed", ruling="upheld", reason="No.", repo=repo.root
    )
    assert ruled.global_verdict.outcome == "INCONCLUSIVE"


def test_a_change_cannot_bring_its_own_policy(repo):
    policy = '[review]\nwarn = ["change_unwitnessed"]\nno_test_needed = ["*"]\n'
    got = repo.change(BASE, {"calc.py": FIXED, "reverdict.toml": policy}).review()
    assert got.codes == {"change_unwitnessed", "checks_changed"}


def test_only_what_can_be_waived_can_be_a_warning():
    with pytest.raises(Refusal, match="'check_failed' is no reason that can be waived"):
        parse_settings(b'[review]\nwarn = "check_failed"')


def test_the_starting_file_sets_nothing_and_each_of_its_examples_is_valid(repo):
    repo.commit("Start", HONEST)
    assert "reverdict.toml" in project.init(repo.root, starter=True).written
    text = (repo.root / "reverdict.toml").read_bytes()
    assert parse_settings(text) == parse_settings(b"")
    settings = parse_settings(re.sub(rb"(?m)^# (\[\[|\w+ = )", rb"\1", text))
    assert settings.checks[0].command == project.status(repo.root).profile.test_command
    assert settings.review.needs_person and settings.review.warn
    with pytest.raises(Refusal, match="already"):
        project.init(repo.root, starter=True)
