"""What each role of a debate must answer. The descriptions here reach the models."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, Field

from reverdict.fsm.answers import (
    IDS,
    LOWER,
    UPPER,
    Answer,
    AnswerField,
    OptionalText,
    Text,
    check_picks,
    schema_of,
)
from reverdict.fsm.errors import InvalidAnswer


class Role(StrEnum):
    WRITER = "writer"
    CRITIC = "critic"
    SYNTHESIS = "synthesis"
    VERIFIER = "verifier"


class Verdict(StrEnum):
    CONFIRM = "CONFIRM"
    REVISE = "REVISE"
    INCONCLUSIVE = "INCONCLUSIVE"


class Severity(StrEnum):
    BLOCKING = "blocking"
    MAJOR = "major"
    MINOR = "minor"

    @property
    def rank(self) -> int:
        """The gravest sorts first."""
        return list(Severity).index(self)


class ObjectionType(StrEnum):
    HALLUCINATION = "hallucination"
    DEAD_CONTROL = "dead_control"
    DEAD_GUARD = "dead_guard"
    LOGIC_BUG = "logic_bug"
    BAD_MEASUREMENT = "bad_measurement"
    EMPTY_GREEN = "empty_green"
    SAFETY = "safety"
    OTHER = "other"


Evidence = Annotated[OptionalText, Field(description="path:line or path:first-last")]
Quote = Annotated[OptionalText, Field(description="The text at that place, copied exactly")]
ObjectionId = Annotated[str, Field(json_schema_extra={IDS: "objections"})]
Patch = Annotated[
    str | None,
    AfterValidator(lambda text: text if text and text.strip() else None),
    Field(description="A unified diff that mends the folder, or null"),
]


class WriterFinding(AnswerField):
    claim: Text
    evidence: Evidence = ""
    quote: Quote = ""


class WriterAnswer(Answer):
    thesis: Text
    findings: tuple[WriterFinding, ...]
    risks: tuple[str, ...]
    proof_measure: Annotated[OptionalText, Field(description="What would prove the thesis wrong")]
    patch: Patch = None

    def cited(self) -> Sequence[tuple[str, str]]:
        return [(finding.evidence, finding.quote) for finding in self.findings]


# Nothing about a probe makes the answer invalid: the engine says what is wrong, and goes on.
class ProbeFile(AnswerField):
    path: Annotated[OptionalText, Field(description="A new file, relative to the folder")] = ""
    content: OptionalText = ""


class Probe(AnswerField):
    files: tuple[ProbeFile, ...] = ()
    command: Annotated[OptionalText, Field(description="Runs those files, and should fail")] = ""


def _unless_blank(probe: Probe | None) -> Probe | None:
    return probe if probe and (probe.files or probe.command.strip()) else None


class Attack(AnswerField):
    thesis_id: str  # free text, so that an objection to someone else's thesis can be rerouted
    type: Annotated[ObjectionType, LOWER]
    severity: Annotated[Severity, LOWER]
    problem: Text
    evidence: Evidence = ""
    quote: Quote = ""
    fix: OptionalText = ""
    probe: Annotated[Probe | None, AfterValidator(_unless_blank)] = None


class CriticAnswer(Answer):
    objections: tuple[Attack, ...]

    def cited(self) -> Sequence[tuple[str, str]]:
        return [(attack.evidence, attack.quote) for attack in self.objections]


class _OldAndNew(AnswerField):
    differences: Annotated[
        tuple[str, ...],
        Field(description="Each way in which the new code behaves otherwise, and if that is meant"),
    ] = ()


class ReviewCriticAnswer(CriticAnswer, _OldAndNew):
    # The differences come first, so that a model which writes in this order compares first.
    patch: Patch = None


class Response(AnswerField):
    objection: ObjectionId
    outcome: Annotated[Literal["accepted", "rejected"], LOWER]
    reason: OptionalText


class SynthesisAnswer(Answer):
    revised_thesis: Text
    responses: tuple[Response, ...]
    patch: Patch = None

    def check_ids(self, assigned: Mapping[str, Sequence[str]]) -> None:
        check_picks((response.objection for response in self.responses), assigned["objections"])


RulingWord = Literal["upheld", "dismissed", "pre_existing", "minor"]


class Ruling(AnswerField):
    objection: ObjectionId
    ruling: Annotated[RulingWord, LOWER]
    reason: OptionalText


class VerifierAnswer(Answer):
    WORDS: ClassVar[tuple[RulingWord, ...]] = ("upheld", "dismissed")

    # The verdict comes last, so that a model which writes in this order reasons first.
    rulings: tuple[Ruling, ...]
    measurement_limit: Annotated[OptionalText, Field(description="What the checks do not show")]
    rationale: OptionalText
    verdict: Annotated[Verdict, UPPER]

    def check_ids(self, assigned: Mapping[str, Sequence[str]]) -> None:
        check_picks((ruling.objection for ruling in self.rulings), assigned["objections"])
        if any(each.ruling not in self.WORDS for each in self.rulings):
            raise InvalidAnswer(f"a ruling must be one of: {', '.join(self.WORDS)}")


class ReviewVerifierAnswer(VerifierAnswer):
    WORDS = ("upheld", "dismissed", "pre_existing", "minor")


ANSWERS: Mapping[str, type[Answer]] = {
    Role.WRITER: WriterAnswer,
    Role.CRITIC: CriticAnswer,
    Role.SYNTHESIS: SynthesisAnswer,
    Role.VERIFIER: VerifierAnswer,
}
REVIEW_ANSWERS: Mapping[str, type[Answer]] = {
    **ANSWERS,
    Role.CRITIC: ReviewCriticAnswer,
    Role.VERIFIER: ReviewVerifierAnswer,
}
"""In a review with a model. Each also takes what a debate's answer may be."""


def schemas_of(answers: Mapping[str, type[Answer]]) -> dict[str, dict[str, Any]]:
    schemas = {str(role): schema_of(answer) for role, answer in answers.items()}
    if issubclass(verifier := answers[Role.VERIFIER], VerifierAnswer):
        ruling = schemas[Role.VERIFIER]["properties"]["rulings"]["items"]["properties"]["ruling"]
        ruling["enum"] = list(verifier.WORDS)
    return schemas
