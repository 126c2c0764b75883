"""A run's verdicts: on the paper's claims, and on where each model stands."""

from typing import Any, NamedTuple

import numpy as np

from railfault.comparison import FAILS, HOLDS, UNCLEAR, Comparison, Difference, Differences

Finding = Difference | Differences | str | bool | None


class Claim(NamedTuple):
    claim: str
    verdict: str
    evidence: str
    kind: str  # "claim", or "arithmetic" for a check of the paper's own numbers


def judge(claim: str, finding: Finding, evidence: str = "", rests_on: str = "", kind: str = "claim") -> Claim:
    if isinstance(finding, Difference | Differences):
        verdict = finding.verdict
        evidence = f"{evidence} {finding}".strip()
    elif isinstance(finding, str):
        verdict = finding
    else:
        verdict = UNCLEAR if finding is None else HOLDS if finding else FAILS
    if verdict == FAILS and rests_on:
        verdict = UNCLEAR
        evidence = f"{evidence.rstrip('.')}. Not seen here, but that rests on {rests_on}."
    return Claim(claim, verdict, evidence, kind)


def tally(claims: list[Claim], kind: str) -> dict[str, int]:
    verdicts = [claim.verdict for claim in claims if claim.kind == kind]
    return {verdict: verdicts.count(verdict) for verdict in (HOLDS, FAILS, UNCLEAR)}


def standing(comparison: Comparison, all_peers: bool) -> dict[str, Any]:
    """The models' figures, and a headline on where the user's models and ours stand.

    Only a comparison that has run `all_peers` may name a best one; any other is judged against the naive answer.
    """
    ours = comparison.best("recommended")
    rival = comparison.best("peer", "naive") if all_peers else comparison.best("naive")
    rival_is = "best peer" if rival and comparison.roles[rival] == "peer" else "naive answer"
    yours = [name for name in comparison.metrics if comparison.roles[name] == "extra"]
    labels = {name: f"yours ({name})" for name in yours} | {
        ours: "recommended",
        (paper := comparison.best("paper")): f"the paper's {paper}",
        comparison.best("repaired"): "repaired",
        rival: f"{rival_is} ({rival})",
    }
    errors = ", ".join(f"{label} {comparison.metrics[name]['error']:.3f}" for name, label in labels.items() if name)
    sentences = [f"Error ({comparison.task.error_name}): {errors}."]
    result: dict[str, Any] = {"error": comparison.task.error_name}
    if ours and rival:
        difference = comparison.compare(ours, rival)
        key = "against best peer" if all_peers else "against naive answer"
        result[key] = {"peer": rival, "verdict": difference.phrase, **difference._asdict()}
        if np.isnan(difference.low):
            sentences.append("The test is too small to compare them.")
        else:
            for name in yours:
                gaps = comparison.against(name, rival, ours)
                result.setdefault("yours", {})[name] = {other: gap._asdict() for other, gap in gaps.items()}
                first, second = gaps[rival].phrase, gaps[ours].phrase
                sentences.append(f"Your {name} is {first} the {rival_is}, and {second} the recommended model.")
            sentences.append(f"The recommended model is {difference.phrase} the {rival_is}.")
    return result | {"headline": " ".join(sentences), "models": comparison.table().to_dict("index")}
