"""The debate's phases, and the stages of SEAL. The moves between them are in `fsm/rules/`."""

from enum import StrEnum
from functools import cache


class Phase(StrEnum):
    PLANNED = "PLANNED"
    THESIS = "THESIS"
    ANTITHESIS = "ANTITHESIS"
    SYNTHESIS = "SYNTHESIS"
    ANTITHESIS_2 = "ANTITHESIS_2"
    SYNTHESIS_2 = "SYNTHESIS_2"
    SEAL = "SEAL"
    FINISHED = "FINISHED"
    CANCELLED = "CANCELLED"


class Trigger(StrEnum):
    START = "start"
    CARRY = "carry"
    ATTACK = "attack"
    ANSWER = "answer"
    NO_THESIS = "no_thesis"
    RED = "red"
    SEAL = "seal"
    CONCLUDE = "conclude"


class Stage(StrEnum):
    """Where a run stands within SEAL. It follows from what is measured, so no event records it."""

    CHECKS = "CHECKS"
    CONTROLS = "CONTROLS"
    EXPERIMENTS = "EXPERIMENTS"
    VERIFIERS = "VERIFIERS"
    LAST_LOOK = "LAST_LOOK"
    DONE = "DONE"


_ARGUING = (Phase.THESIS, Phase.ANTITHESIS, Phase.SYNTHESIS, Phase.ANTITHESIS_2, Phase.SYNTHESIS_2)
_LAST_OF_ROUNDS = {1: Phase.ANTITHESIS, 2: Phase.SYNTHESIS, 3: Phase.SYNTHESIS_2}
CRITIC_PHASES = (Phase.ANTITHESIS, Phase.ANTITHESIS_2)
SYNTHESIS_PHASES = (Phase.SYNTHESIS, Phase.SYNTHESIS_2)


@cache
def route(rounds: int) -> tuple[Phase, ...]:
    """The phases in which agents are called, in order."""
    return (*_ARGUING[: _ARGUING.index(_LAST_OF_ROUNDS[rounds]) + 1], Phase.SEAL)
