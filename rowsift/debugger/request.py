"""What the caller asks of the debugger, whatever the job: the oracle, the method and its limits."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from time import perf_counter

from pyspark.sql import SparkSession

from rowsift.core.builtin_oracles import BuiltinOracle
from rowsift.core.errors import UsageError
from rowsift.core.expectation import Expectation, expectation
from rowsift.core.meter import Progress
from rowsift.core.options import Options
from rowsift.core.oracle import Test
from rowsift.core.report import Report
from rowsift.debugger.debugging import Debugging
from rowsift.debugger.methods import SAMPLING, Method, discover, malformed
from rowsift.debugger.remote import RemoteDebugging
from rowsift.debugger.seen import Seen
from rowsift.dryrun.run import DryRun
from rowsift.inputs.opening import JobLike
from rowsift.inputs.spec import Input
from rowsift.spark.connect_client import is_remote
from rowsift.spark.errors import black_box_note, is_private_failure


@dataclass(frozen=True)
class DebugRequest:
    faulty: Test | BuiltinOracle | str | None
    key: Test | str | None
    method_name: str
    method: Method
    options: Options
    until_clean: bool
    steps: bool
    timeout: float | None
    started: float
    progress: Callable[[Progress], None] | None

    @staticmethod
    def checked(
        faulty: Test | BuiltinOracle | str | None = None,
        *,
        expect: str | None = None,
        key: Test | str | None = None,
        method: str = "rowsift",
        without: Collection[str] = (),
        explain_all: bool = False,
        until_clean: bool = False,
        timeout: float | None = None,
        hang_after: float | None = None,
        budget: float | None = None,
        seed: int = 0,
        steps: bool = True,
        progress: Callable[[Progress], None] | None = None,
    ) -> "DebugRequest":
        """From the arguments of `rowsift.debug`. The time-out counts from now."""
        if expect is not None:
            faulty = expectation(expect, faulty, key, method, explain_all or until_clean)
        chosen = check_method(method, without, until_clean, budget, faulty)
        if explain_all and chosen.samples:
            raise UsageError(f"the method {method} stops at its first cause")
        if hang_after is not None and not hang_after > 0:
            raise UsageError(f"hang_after is a positive number of seconds, unlike {hang_after:g}")
        options = Options(frozenset(without), explain_all or until_clean, budget, seed, hang_after)
        if isinstance(faulty, BuiltinOracle) and faulty.kind == "duplicates":
            # Its outputs are keys with their counts, so no other key applies to them.
            faulty, key = replace(faulty, value=faulty.value or key), None
        now = perf_counter()
        return DebugRequest(
            faulty, key, method, chosen, options, until_clean, steps, timeout, now, progress
        )

    @property
    def time_left(self) -> float | None:
        return None if self.timeout is None else self.timeout - (perf_counter() - self.started)

    def report_on(
        self,
        spark: SparkSession,
        dry: DryRun,
        job: JobLike,
        inputs: Mapping[str, Input] | None,
        seen: Seen | None = None,
    ) -> Report:
        """Within `dry.confined`."""
        if is_remote(spark) and isinstance(self.faulty, Expectation):
            raise UsageError("a missing row cannot be explained on Spark Connect")
        try:
            return self._report_on(spark, dry, job, inputs, seen)
        except Exception as error:
            if not is_private_failure(error):
                raise
            dry.note(black_box_note(error))
        without = self.options.without | {"direct_reads"}
        plain = replace(self, options=replace(self.options, without=without, is_black_box=True))
        return plain._report_on(spark, dry, job, inputs, seen)

    def _report_on(
        self,
        spark: SparkSession,
        dry: DryRun,
        job: JobLike,
        inputs: Mapping[str, Input] | None,
        seen: Seen | None,
    ) -> Report:
        debugging = (RemoteDebugging if is_remote(spark) else Debugging)(
            spark, dry, self.method_name, self.method, self.options, self.time_left, seen
        )
        return debugging.report_on(
            job, inputs, self.faulty, self.key, self.until_clean, self.steps, self.progress
        )


def check_method(
    name: str, without: Collection[str], until_clean: bool, budget: float | None, faulty: object
) -> Method:
    """The method, if it fits the other arguments. This needs no Spark."""
    methods = discover()
    if name not in methods:
        unknown = f"method must be one of {', '.join(methods)}, not {name!r}"
        raise UsageError(malformed().get(name, unknown))
    for switch in without:
        if switch not in methods[name].switches:
            raise UsageError(f"{name} has no optimisation {switch!r} to turn off")
    if until_clean and not methods[name].blames:
        able = " or ".join(other for other, method in methods.items() if method.blames)
        raise UsageError(f"only the method {able} tells culprits apart, to go on without them")
    _check_sampling(name, methods[name], until_clean, budget, faulty)
    return methods[name]


def _check_sampling(
    name: str, method: Method, until_clean: bool, budget: float | None, faulty: object
) -> None:
    if not method.samples:
        if budget is not None:
            raise UsageError(f"a budget is for the methods {' and '.join(SAMPLING)}")
    elif budget is not None and not 0 < budget <= 1:
        raise UsageError(f"the budget is a fraction of the input, up to 1, unlike {budget:g}")
    elif until_clean:
        raise UsageError(f"the method {name} stops at its first cause")
    elif isinstance(faulty, BuiltinOracle) and faulty.kind in ("minimum", "maximum", "deviations"):
        raise UsageError(f"the oracle {faulty.kind} needs the full run, which {name} does not make")
