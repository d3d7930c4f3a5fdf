"""What `rowsift optimize` prints."""

from collections.abc import Iterator
from typing import Any


def lines(report: dict[str, Any]) -> Iterator[str]:
    yield from _plan("Before", report["before"])
    for heading, decisions in (("Rewrites", report["rewrites"]), ("Declined", report["declined"])):
        if decisions:
            yield heading
            for decision in decisions:
                yield from _decision(decision)
            yield ""
    yield from _plan("After", report["after"])
    yield from report["notes"]
    yield f"Optimising took {report['optimizer_s']:.2f} s."


def _decision(decision: dict[str, Any]) -> Iterator[str]:
    gain = decision["gain_s"]
    effect = (
        "not valid" if gain is None else f"{'saves' if gain >= 0 else 'costs'} {abs(gain):.2f} s"
    )
    yield f"  {effect:<14} {decision['kind']}: {decision['summary']}"
    if decision["reason"]:
        yield f"  {'':<14} ({decision['reason']})"


def _plan(heading: str, plan: dict[str, Any]) -> Iterator[str]:
    count = len(plan["jobs"])
    yield f"{heading}: {count} job{'s' * (count != 1)}, predicted {plan['predicted_s']:.2f} s"
    for job in plan["jobs"]:
        yield f"  {job['name']}: {', '.join(job['reads'])} -> {', '.join(job['writes'])}"
        yield from (f"    {detail}" for detail in _details(job))
    yield ""


def _details(job: dict[str, Any]) -> Iterator[str]:
    if job["opaque"]:
        yield f"runs as written: it {job['opaque']}"
    for pruned in job["pruned"]:
        yield f"reads {pruned['read']} of {pruned['of']} partitions"
    for shuffle in job["shuffles"]:
        groupings = ", ".join(
            own["job"]
            + (f" on ({', '.join(own['on'])})" if own["on"] else "")
            + ("" if own["combine"] else " uncombined")
            for own in shuffle["groupings"]
        )
        settings = [f"reducers {shuffle['reducers']}", f"buffer {shuffle['buffer']:,}"]
        settings += ["compressed"] * shuffle["compress"]
        settings += [f"ranges of {shuffle['ranges_of']}"] * bool(shuffle["ranges_of"])
        yield f"shuffles {groupings}: {', '.join(settings)}"
    if job["unshuffled"]:
        yield f"groups {', '.join(job['unshuffled'])} without a shuffle"
    if job["sorts"]:
        yield "sorts"
