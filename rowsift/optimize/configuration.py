"""The configuration transformation: the cheapest settings that a search finds for each shuffle."""

from dataclasses import replace
from random import Random

from rowsift.optimize import rrs
from rowsift.optimize.cost import CostModel, Machine
from rowsift.optimize.layout import Exchange
from rowsift.optimize.plans import DEFAULTS, Settings, WorkflowPlan

_BUFFERS = [1 << 14, 1 << 16, 1 << 18, 1 << 20]
_BUDGET = 40


class Tuner:
    """Searches each shuffle's settings, and remembers them for other plans with that shuffle."""

    def __init__(self, machine: Machine, seed: int) -> None:
        self._machine, self._random = machine, Random(seed)
        self._known: dict[object, dict[int, Settings]] = {}

    def tuned(self, model: CostModel, thorough: bool = False) -> WorkflowPlan:
        """Give the model's plan with tuned settings. With `thorough`, search each shuffle anew."""
        layout = model.layout
        settings = dict(layout.plan.settings)
        for exchange in layout.exchanges:
            routes = tuple(layout.routes.get(number) for number in exchange.groups)
            same = tuple(exchange.groups), routes, bool(exchange.ranges)
            if thorough or same not in self._known:
                budget = _BUDGET * (3 if thorough else 1)
                self._known[same] = self._search(model, exchange, settings, budget)
            settings |= self._known[same]
        return replace(layout.plan, settings=settings)

    def _search(
        self, model: CostModel, exchange: Exchange, settings: dict[int, Settings], budget: int
    ) -> dict[int, Settings]:
        after = [stage for stage in model.layout.stages if stage.root is exchange]
        # Later shuffles are among them, since fewer tasks combine more and so send less.
        later = [s for s in model.layout.stages if any(s.source in t.readers for t in after)]
        affected = list(dict.fromkeys([*exchange.writers, *after, *later]))
        present, cores = model.reducers(exchange, settings), self._machine.cores
        counts = {present}
        if not exchange.ranges:
            to_fit = max(map(model.held_mb, after)) / self._machine.memory_mb
            doublings = 3 + int(to_fit / cores).bit_length()
            counts |= {1, *(cores << n for n in range(doublings))}
        reducers = sorted(counts)

        def decoded(point: rrs.Point) -> dict[int, Settings]:
            count, buffer, compress, *combine = point
            return {
                number: Settings(reducers[count], bool(on), _BUFFERS[buffer], bool(compress))
                for number, on in zip(exchange.groups, combine, strict=True)
            }

        own = [settings.get(number, DEFAULTS) for number in exchange.groups]
        start = (reducers.index(present), _BUFFERS.index(own[0].buffer), int(own[0].compress))
        best = rrs.minimize(
            lambda point: model.seconds(settings | decoded(point), affected),
            [len(reducers), len(_BUFFERS), 2, *(2 for _ in own)],
            (*start, *(int(each.combine) for each in own)),
            budget,
            self._random,
        )
        return decoded(best)
