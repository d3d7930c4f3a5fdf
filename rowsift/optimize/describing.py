"""A plan as plain data, for people and for JSON."""

from graphlib import TopologicalSorter
from typing import Any

from rowsift.optimize.cost import CostModel
from rowsift.optimize.layout import Exchange, Stage
from rowsift.optimize.plans import DEFAULTS, PackedJob


def described(model: CostModel) -> dict[str, Any]:
    """Describe the model's plan: its predicted time, and each job's data sets and shuffles."""
    plan = model.layout.plan
    order = TopologicalSorter(
        {j: sorted(own, key=plan.name) for j, own in plan.producers().items()}
    )
    return {
        "predicted_s": model.seconds(plan.settings),
        "jobs": [_job(model, job) for job in order.static_order()],
    }


def _job(model: CostModel, job: PackedJob) -> dict[str, Any]:
    layout, plan = model.layout, model.layout.plan
    graph = plan.graph
    wanted = set(graph.results).union(*(plan.reads(other) for other in plan.jobs))
    return {
        "name": plan.name(job),
        "reads": sorted(plan.reads(job)),
        "writes": [name for name in plan.members(job) if name in wanted],
        "opaque": graph.opaque.get(plan.name(job)),
        "sorts": sum(own.kind == "sort" and own.job in job for own in graph.operators),
        "shuffles": [_shuffle(model, own) for own in layout.exchanges if own.job == job],
        "unshuffled": [graph.label(n) for n in sorted(plan.local) if graph.operators[n].job in job],
        "pruned": [
            {"read": len(stage.kept), "of": stage.root.ranges.partitions}
            for stage in layout.stages
            if stage.job == job and isinstance(stage.source, Stage) and stage.kept is not None
            if isinstance(stage.root, Exchange) and stage.root.ranges
        ],
    }


def _shuffle(model: CostModel, exchange: Exchange) -> dict[str, Any]:
    plan = model.layout.plan
    first = plan.settings.get(exchange.groups[0], DEFAULTS)
    return {
        "groupings": [
            {
                "job": plan.graph.label(number),
                "on": list(model.layout.routes.get(number, plan.graph.operators[number].key)),
                "combine": plan.settings.get(number, DEFAULTS).combine,
            }
            for number in exchange.groups
        ],
        "ranges_of": exchange.ranges.field if exchange.ranges else None,
        "reducers": model.reducers(exchange, plan.settings),
        "buffer": first.buffer,
        "compress": first.compress,
    }
