"""`rowsift.debug`: check the arguments, and debug the job within a dry run."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from time import perf_counter

from pyspark.sql import SparkSession

from rowsift.core.builtin_oracles import BuiltinOracle
from rowsift.core.errors import UsageError
from rowsift.core.meter import Progress
from rowsift.core.options import Options
from rowsift.core.oracle import Test
from rowsift.core.report import Report
from rowsift.debugger.debugging import Debugging
from rowsift.debugger.methods import SAMPLING, Method, discover, malformed
from rowsift.dryrun.run import Allow, DryRun, dry_run
from rowsift.inputs.opening import JobLike, check_before_spark, session_of
from rowsift.inputs.spec import Input


def debug(
    job: JobLike,
    inputs: Mapping[str, Input] | None = None,
    faulty: Test | BuiltinOracle | str | None = None,
    *,
    key: Test | str | None = None,
    spark: SparkSession | None = None,
    method: str = "rowsift",
    without: Collection[str] = (),
    explain_all: bool = False,
    until_clean: bool = False,
    timeout: float | None = None,
    hang_after: float | None = None,
    budget: float | None = None,
    seed: int = 0,
    steps: bool = True,
    allow: Allow = (),
    progress: Callable[[Progress], None] | None = None,
) -> Report:
    """Find the few input records that make a job crash or give a wrong output.

    job: a function with one keyword argument per input, a SQL query, or an existing DataFrame.
    faulty: true of a wrong output. A crash needs none.
    key: what makes two wrong outputs the same failure, if not the job's own key.
    without: optimisations to turn off, from `SWITCHES[method]`.
    explain_all: find a cause for every failing output, not just for one.
    until_clean: set the culprits aside and go on, until the job passes.
    timeout: seconds in all, after which the best set so far is reported.
    hang_after: seconds that one call of a function may take before it is suspected of hanging.
    budget, seed: for a sampling method, the fraction of the input to read at most, and its order.
    steps: also report what each operator makes of a cause's records.
    allow: kinds of effect to let happen, which the dry run would refuse: see docs/dry-run.md.
    """
    chosen = check_method(method, without, until_clean, budget, faulty)
    if explain_all and chosen.samples:
        raise UsageError(f"the method {method} stops at its first cause")
    if hang_after is not None and not hang_after > 0:
        raise UsageError(f"hang_after is a positive number of seconds, unlike {hang_after:g}")
    options = Options(frozenset(without), explain_all or until_clean, budget, seed, hang_after)
    if isinstance(faulty, BuiltinOracle) and faulty.kind == "duplicates":
        # Its outputs are keys with their counts, so no other key applies to them.
        faulty, key = replace(faulty, value=faulty.value or key), None
    check_before_spark(job, inputs)
    started = perf_counter()
    session = spark or session_of(job, inputs)

    def within(dry: DryRun) -> Report:
        left = None if timeout is None else timeout - (perf_counter() - started)
        debugging = Debugging(session, dry, method, chosen, options, left)
        return debugging.report_on(job, inputs, faulty, key, until_clean, steps, progress)

    return dry_run(session, allow, within)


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
