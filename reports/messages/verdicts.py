"""The verdict in a plain sentence. It names no test and no file: the reasons below it do."""

import re
from collections.abc import Sequence

from reverdict.fsm.debate.answers import Verdict
from reverdict.fsm.debate.reasons import Code
from reverdict.reports.page import Tone, counted

TONES: dict[Verdict, Tone] = {
    Verdict.CONFIRM: "good",
    Verdict.REVISE: "bad",
    Verdict.INCONCLUSIVE: "unsure",
}
_GISTS = {
    Code.CHECK_FAILED: "a check fails",
    Code.BUILD_FAILED: "the change breaks the build",
    Code.OBJECTION_UPHELD: "a critic found a real defect",
    Code.VERIFIER_REVISE: "a verifier asks for changes",
    Code.CHECK_EMPTY: "a check ran no test",
    Code.CHECK_UNCOUNTED: "a check did not show that it ran any test",
    Code.CHECK_INCOMPLETE: "a check stopped early",
    Code.CHECK_NOT_RUN: "a check could not start",
    Code.CHECK_TIMEOUT: "a check ran out of time",
    Code.NO_COUNTED_CHECK: "there is no test to run",
    Code.VERIFIER_FALLEN: "a verifier gave no answer",
    Code.VERIFIER_INCONCLUSIVE: "a verifier finds that they do not settle the question",
    Code.PHASE_SILENT: "the models gave no answer",
    Code.THESIS_UNREVIEWED: "a critic's reading is missing",
    Code.OBJECTION_OPEN: "an objection is still open",
    Code.PROBE_DISPUTED: "a critic's finding needs a person's ruling",
    Code.TREE_CHANGED: "files were edited during the run",
    Code.CHANGE_UNWITNESSED: "some of the change is not tested",
    Code.CHANGE_NOT_LOADED: "they do not load all of the change",
    Code.EXPECTATIONS_CHANGED: "the change alters what old tests check",
    Code.CHECK_FLAKY: "a test passed only on its second try",
    Code.CHECKS_CHANGED: "the change alters the checks themselves",
    Code.CHECK_CANNOT_FAIL: "they would pass whatever the documents said",
    Code.CONTROL_NOT_RUN: "not all of the change could be measured",
    Code.FILE_BROKEN: "the change breaks a file",
    Code.CODE_REMOVED: "the change removes code that may be needed",
    Code.NEEDS_PERSON: "a person must read this change",
    Code.RULING_UNVERIFIED: "a ruling in the log cannot be verified",
}
_MOST_GISTS = 2
_PROSE = re.compile(r"(?:the|there|an?|no|not|every|only|some|it|this|by|public|nothing|files) ")


def held_sentence(
    codes: Sequence[Code], *, checks_pass: bool, has_regression: bool, failed: int = 0
) -> str:
    tests = "a test fails" if failed == 1 else f"{failed:,} tests fail"
    words = _GISTS | {Code.CHECK_FAILED: tests} if failed else _GISTS
    gists = [words.get(code, code.replace("_", " ")) for code in dict.fromkeys(codes)]
    if Code.OBJECTION_UPHELD in codes:
        gists = [each for each in gists if each != _GISTS[Code.VERIFIER_REVISE]]
    if has_regression:
        of_objections = {gist for code, gist in _GISTS.items() if code.is_of_objection}
        rest = (gist for gist in gists if gist not in of_objections)
        gists = ["the change breaks something that worked", *rest]
    said = ", and ".join(gists[:_MOST_GISTS])
    said = f"the checks pass, but {said}" if checks_pass else said.replace("they ", "the checks ")
    more = len(gists) - _MOST_GISTS
    return as_sentence(
        said
    ) + f" There {'is' if more == 1 else 'are'} {counted(more, 'more reason')}." * (more > 0)


def as_sentence(clause: str) -> str:
    """A name at its start keeps its case."""
    start = clause[:1].upper() if _PROSE.match(clause) else clause[:1]
    return f"{start}{clause[1:]}{'' if clause.endswith(('.', '!', '?', '…')) else '.'}"


def plainly(text: str) -> str:
    """The outcome's JSON keeps the words that were released. A reader gets plainer ones."""
    text = re.sub(r"(?<=\S) fell: ", " gave no usable answer: ", text, count=1)
    text = re.sub(r" \((exit \d+)\)(?=: .*\b\1\b)|: end with a line `cases: N`.*", "", text)
    return re.sub(r"^seal-(\d+)\b", r"Verifier \1", text)


def without_echoes(ids: Sequence[str], has_model: bool) -> list[str]:
    """With no model, a verifier's reason only repeats a check's."""
    return [id_ for id_ in ids if has_model or not id_.startswith("verifier_")]


def tone_of(word: str) -> Tone:
    """Of a verdict, or of what became of a patch or an objection."""
    if word in ("passed", "CONFIRM", "fixed"):
        return "good"
    return "bad" if word in ("failed", "REVISE", "upheld", "reproduced") else "unsure"
