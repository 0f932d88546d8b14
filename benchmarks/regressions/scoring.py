"""What became of each commit, and the figures for all of them."""

import asyncio
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from benchmarks.regressions.commits import Commit, check_out
from reverdict.checks.secrets import Masker
from reverdict.fsm.checks import CheckStatus
from reverdict.fsm.debate.answers import Probe
from reverdict.reports.plain import one_line
from reverdict.review.experiments.probes import StrictExecutor

Json = dict[str, Any]

CAUGHT = "caught"
BY_OBJECTION = "held by an objection"
_OF_OBJECTIONS = {"objection_upheld", "objection_open", "probe_disputed"}
_OF_VERIFIERS = {"verifier_revise", "verifier_inconclusive"}
_OF_SILENCE = {"verifier_fallen", "phase_silent", "thesis_unreviewed"}
_PROBE_S = 300
_CHARS_A_TOKEN = 3.5


def score(row: Commit, outcome: Json, source: Path, folder: Path, env: Mapping[str, str]) -> Json:
    verdict, budget = outcome["global_verdict"], outcome["budget"]
    codes = {reason["code"] for reason in verdict["reasons"]}
    regressions = [each for each in outcome["objections"] if (each["probe"] or {}).get("regressed")]
    right = _right_probes(row.fixed_by, regressions, source, env) if row.fixed_by else []
    if row.fixed_by and right:
        result = CAUGHT if verdict["outcome"] == "REVISE" else "the right probe, but no REVISE"
    elif row.fixed_by:
        result = "another regression shown" if regressions else "missed"
    elif codes & (_OF_OBJECTIONS | _OF_VERIFIERS):
        result = BY_OBJECTION
    elif codes & _OF_SILENCE:
        result = "held as an agent fell"
    else:
        result = "held by the measurements alone" if codes else "confirmed"
    files = (folder / ".reverdict/runs" / outcome["run"]).glob("*/*")
    return {
        "result": result,
        "verdict": verdict["outcome"],
        "codes": sorted(codes),
        "right_probes": right,
        "objections": [
            {key: each[key] for key in ("id", "severity", "fate", "ruling", "problem")}
            for each in outcome["objections"]
        ],
        "calls": budget["executed"],
        "tokens": budget["tokens"],
        "host_tokens": round(sum(file.stat().st_size for file in files) / _CHARS_A_TOKEN),
        "cost_usd": budget["cost_usd"],
    }


def _right_probes(
    fix: str, found: Sequence[Json], source: Path, env: Mapping[str, str]
) -> list[str]:
    """The review saw each fail on the commit and pass on its parent. Here it meets the fix."""
    whole = [o for o in found if len(o["probe"]["regressed"]) == len(o["probe"]["failed"])]
    if not whole:
        return []
    with tempfile.TemporaryDirectory() as temporary:
        check_out(source, fix, root := Path(temporary).resolve() / "fixed")
        executor = StrictExecutor(root, env, Masker.of_folder(root, ()))

        async def passes(probe: Json) -> bool:
            seen = await executor.run_probe(Probe.model_validate(probe), {}, _PROBE_S)
            has_run = not seen.names_its_tests or seen.passed.keys() >= {*probe["regressed"]}
            return seen.result.status is CheckStatus.PASSED and has_run

        try:
            return [each["id"] for each in whole if asyncio.run(passes(each["probe"]))]
        finally:
            executor.close()


def report(scores: Mapping[Commit, Json]) -> Iterator[str]:
    for row, got in scores.items():
        yield f"{row.label:10} {row.name}  {row}: {got['result']}; {got['verdict']} {got['codes']}"
        for each in got["objections"] if got["result"] != "confirmed" else ():
            right = ", the right probe" * (each["id"] in got["right_probes"])
            said = one_line(each["problem"], most=300)
            yield f"    {each['id']} ({each['severity']}, {each['fate']}{right}): {said}"
    for label, name in (("regression", "Regressions"), ("merged", "Ordinary commits")):
        if own := [got for row, got in scores.items() if row.label == label]:
            first = CAUGHT if label == "regression" else BY_OBJECTION
            results = Counter({first: 0})
            results.update(got["result"] for got in own)
            yield f"\n{name}: {len(own)}"
            yield from (f"  {count:3} {result}" for result, count in results.items())
            yield f"  {_spent(own)}"


def _spent(scores: Sequence[Json]) -> str:
    total = {
        key: sum(got[key] for got in scores)
        for key in ("calls", "tokens", "host_tokens", "cost_usd")
    }
    said = f"{total['calls']} calls, at most {max(got['calls'] for got in scores)} in a review"
    said += f"; {total['tokens']:,} tokens by the receipts" * bool(total["tokens"])
    said += f"; about {total['host_tokens']:,} tokens in the host's prompts and answers" * bool(
        total["host_tokens"]
    )
    return said + f"; ${total['cost_usd']:.2f}" * bool(total["cost_usd"])
