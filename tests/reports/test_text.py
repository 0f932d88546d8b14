"""What a reader meets in a terminal, and that every format keeps to the same order."""

import json
import os
import pty
import re
import shlex
import subprocess
from math import ceil

import pytest

from reverdict.api import reading, rulings
from reverdict.api.turns import Stop
from reverdict.fsm.debate.reasons import Code
from reverdict.integrations.github.comment import comment
from reverdict.integrations.mcp.results import standing
from reverdict.integrations.stop_hook import hook_reply
from reverdict.reports.debate.rulings_outcome import Settled
from reverdict.reports.kinds import page_of
from reverdict.reports.messages.verdicts import held_sentence
from reverdict.reports.summary.parts import function_name, short_name
from tests.integrations.pages import block
from tests.review.repos import BASE, HONEST, Repo
from tests.support import samples

MACHINERY = re.compile(r"(?i)\b(agents?|writers?|critics?|verifiers?|calls|seats?)\b|\bseal-\d")
WITH_NO_MODEL = ("example_review", "red_review", "wide_review")


def text_of(sample, **options):
    diff = reading.diff_of(sample.outcome, repo=sample.root)
    return str(page_of(sample.outcome, "", diff, **options))


def height(text):
    return sum(ceil(len(line) / 80) or 1 for line in text.splitlines())


def without_tags(page):
    return re.sub(r"(?s)<(script|style)>.*?</\1>|<[^>]*>", "", page)


def test_an_honest_fix_takes_15_lines_and_its_record_is_one_flag_away(tmp_path):
    root = Repo(tmp_path).change(BASE, HONEST).root
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "cwd": root}
    said = subprocess.run(["reverdict", "review"], check=True, **pipes).stdout
    assert height(said) <= 15
    assert re.search(r"CONFIRM .*\n(?s:.*)witnessed +half \(calc.py:5-6\).*test_odd", said)
    assert not re.search(r"[0-9a-f]{40}", said)
    assert not MACHINERY.search(said)
    whole = subprocess.run(shlex.split(said.rpartition("more:")[2]), check=True, **pipes).stdout
    assert reading.show(repo=root).head in whole
    assert not MACHINERY.search(whole)


def test_a_held_change_takes_25_lines_of_a_real_terminal(made):
    leader, follower = pty.openpty()
    env = os.environ | {"COLUMNS": "80", "NO_COLOR": "1", "TERM": "dumb"}
    argv = ["reverdict", "show", made("example_review").outcome.run]
    subprocess.run(argv, cwd=made("example_review").root, stdout=follower, env=env, check=True)
    screen = os.read(leader, 65536).decode()
    os.close(leader), os.close(follower)
    assert height(screen) < 25  # a pipe gets one line more, on stderr
    assert max(map(len, screen.splitlines())) <= 80
    assert "return goods - coupon + shipping" in screen


def test_every_format_has_one_order(made):
    sample = made("example_review")
    outcome, markdown = sample.outcome, sample.report("md")
    command = f"reverdict rule {outcome.run} expectations_changed --dismiss"
    formats = {
        text_of(sample): command,
        markdown: command,
        without_tags(sample.report("html")).partition("Verify")[2]: command,
        comment(".", markdown, outcome, "0" * 40, "url"): "/reverdict dismiss expectations_changed",
        hook_reply(Stop(outcome, 1))["reason"] + " ": command,
        standing(outcome, "").report + "  ": command,
    }
    for text, next_command in formats.items():
        order = ("INCONCLUSIVE", "The checks pass, but", "self.assertEqual(total([6000], coupon=8")
        order += ("self.assertIsNotNone", "-2000 != 0", next_command, "witnessed", "4 cases")
        places = [text.index(each) for each in order]
        assert places == sorted(places), text
        assert (command in text) == (next_command == command)


@pytest.mark.parametrize("name", WITH_NO_MODEL)
def test_with_no_model_nothing_speaks_of_one(made, name):
    sample = made(name)
    for text in (text_of(sample), sample.report("md"), without_tags(sample.report("html"))):
        assert not MACHINERY.search(text)


def test_a_long_list_of_failures_says_how_many_it_leaves_out(made):
    sample = made("red_review")
    text = text_of(sample)
    assert height(text) < 25
    assert re.search(r"test_add\n +AssertionError: -1 != 3\n +test_calc.py:\d+: self.assert", text)
    assert f"and {61 - text.count('AssertionError')} more" in text
    assert "test_add_59\n    AssertionError" in sample.report("junit")
    assert "and 56 more" in sample.report("md")
    for whole in (text_of(sample, verbose=True), sample.report("html").partition('id="change"')[0]):
        assert whole.count("AssertionError: -1 != 3") == 61


def test_untested_lines_are_quoted(made):
    assert re.search(
        r"zone \(zones.py:1-4\).*\n +line 2 +if km > 100:", text_of(made("wide_review"))
    )


def test_a_waived_reason_is_no_longer_put_before_the_reader(made, tmp_path):
    held = made("example_review")
    db = tmp_path / "log.db"
    subprocess.run(["cp", "-r", f"{held.root}/.reverdict/.", tmp_path], check=True)
    ruled = rulings.rule(
        held.outcome.run, "expectations_changed", ruling="dismissed", reason="Meant.", by="kim",
        repo=held.root, db=db,
    )  # fmt: skip
    text = str(page_of(ruled))
    assert re.search(r"CONFIRM .* a person's waiver of expectations_changed", text)
    assert "by kim: Meant." in text
    assert "assertIsNotNone" not in text
    assert not MACHINERY.search(text)
    assert height(text) < 15


def test_a_reason_that_the_policy_only_warns_of_keeps_its_evidence(made):
    held = made("example_review").outcome
    (reason,) = held.global_verdict.reasons
    settled = (Settled(id=reason.id, how="warned", detail=reason.detail),)
    warned = held.but(global_verdict=held.global_verdict.but(reasons=(), settled=settled))
    text = str(page_of(warned, verbose=True))
    assert re.search(r"(?s)only warns of expectations_changed.*assertIsNotNone", text)


def test_a_check_that_names_no_test_shows_how_its_output_ends(tmp_path):
    gate = "seq 100; echo 'a.py:1: undefined name'; exit 1"
    text = str(page_of(samples.debate(tmp_path, gate=gate, seat=()).outcome))
    assert re.search(r"Its output ends\n( +\d+\n)+ +a.py:1: undefined name\n", text)
    assert not MACHINERY.search(text)


def test_the_command_to_start_anew_keeps_the_question_the_checks_and_the_seats(tmp_path):
    silent = samples.Seats({"verifier": "not JSON"})
    first = samples.debate(tmp_path / "a", silent, "It's right?", seals=1)
    text = str(page_of(first.outcome))
    assert "Verifier 1 gave no usable answer" in text
    (command,) = re.findall(r"(?m)^ *reverdict debate .*", text)
    env = os.environ | {"REVERDICT_CONFIG": str(tmp_path / "a.toml")}
    done = subprocess.run(
        [*shlex.split(command), "--json"], cwd=first.root, env=env, capture_output=True
    )
    again, plan = json.loads(done.stdout), first.outcome.plan.model_dump(mode="json")
    assert (again["verdict_question"], again["link"]["parent"]) == (
        "It's right?",
        first.outcome.run,
    )
    assert (again["plan"]["checks"], again["plan"]["seats"]) == (plan["checks"], plan["seats"])


def test_a_council_shows_the_answers_that_it_cites(made):
    sample = made("council")
    for text in (text_of(sample), sample.report("md"), without_tags(sample.report("html"))):
        for letter, said in sample.outcome.views.items():
            assert re.search(rf"Answer {letter}:? .*{said.strip('[]')}", text)
    assert [*sample.outcome.views] == ["A", "B", "C"]


@pytest.mark.parametrize("format", ["md", "html", "junit", "sarif"])
def test_a_council_that_waits_for_approval_offers_that(made, format):
    sample = made("unapproved_council")
    text = sample.report(format)
    assert f"reverdict approve {sample.outcome.run} --fingerprint" in text
    assert "reverdict resume" not in text


def test_statements_outside_a_function_are_not_named_by_their_text():
    for name in ("_HELPER = re.compile(", "main()", "x=1", "i++;", "if __name__ == '__main__':"):
        assert function_name(name) == "top level"
    for name in ("half", "Cart.total'", "Cart.size=", "Cart.==", "operator ()", "app.get('/a',…"):
        assert function_name(name) == name


@pytest.mark.parametrize("code", Code)
def test_every_reason_has_a_plain_sentence(code):
    said = held_sentence([code], checks_pass=False, has_regression=False)
    assert re.fullmatch(r"[A-Z][^_]+\.", said)
    assert code.replace("_", " ") != said[:-1].lower()


def test_the_manual_shows_what_is_printed(made):
    sample = made("example_review")
    shown = block("docs/reports.md", "text", "INCONCLUSIVE").strip()
    printed = text_of(sample).replace(sample.outcome.run, "b772d7cccedf")
    assert printed.partition("checked:")[0] == shown.partition("checked:")[0]


def test_a_test_that_is_a_whole_file_keeps_its_name():
    assert short_name("tests/test_a.py::TestB::test_c") == "test_c"
    assert short_name("tests/examples/a.lua::") == "tests/examples/a.lua::"
