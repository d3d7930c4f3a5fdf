"""Judge answers on plain PySpark, with none of the code that found them."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pyroaring import BitMap64
from pyspark import RDD, SparkContext

from datagen import Manifest
from harness.answers import Answer, key_of
from subjects import Subject

JOBS_PER_ACTION = 32
LINES_PER_PARTITION = 250_000

Texts = tuple[str, ...]


@dataclass(frozen=True)
class Verdict:
    """The judge's finding on one answer. `problem` is None if the answer is right."""

    problem: str | None
    shown: frozenset[str] = frozenset()
    """The keys of the outputs that fail on the answer's records alone."""


class Judge:
    """Judges answers about one input, on which the original job fails at `failing_keys`."""

    def __init__(
        self, context: SparkContext, subject: Subject, folder: Path, failing_keys: Collection[str]
    ) -> None:
        self._context = context
        self._subject = subject
        self._failing_keys = frozenset(failing_keys)
        self._manifest = Manifest.load(folder)
        self._lengths = {str(folder / part.name): part.lines for part in self._manifest.parts}
        self._verdicts: dict[Answer, Verdict] = {}

    def examine(self, answers: Iterable[Answer]) -> None:
        """Reach a verdict on each answer not yet seen. Pass many at once: they share actions."""
        fresh = [answer for answer in dict.fromkeys(answers) if answer not in self._verdicts]
        problems = {answer: self._problem_on_paper(answer) for answer in fresh}
        plausible = [answer for answer in fresh if not problems[answer]]
        traces = [answer for answer in plausible if answer.texts is None]
        causes = [answer.texts for answer in plausible if answer.texts is not None]
        subsets = list(dict.fromkeys(s for texts in causes for s in (texts, *_all_but_one(texts))))

        inputs = [self._context.parallelize(texts, 1) for texts in subsets]
        shown = self._run_jobs(inputs + [self._read_trace(trace) for trace in traces])
        shown_by = dict(zip([*subsets, *traces], shown, strict=True))

        for answer in fresh:
            if problem := problems[answer]:
                self._verdicts[answer] = Verdict(problem)
                continue
            keys = shown_by[answer if answer.texts is None else answer.texts]
            if answer.key not in keys:
                problem = f"its records do not fail at {answer.key}"
            elif any(answer.key in shown_by[rest] for rest in _all_but_one(answer.texts or ())):
                problem = "a record can be left out"
            elif not self._holds_planted(answer):
                problem = "it holds no planted record"
            self._verdicts[answer] = Verdict(problem, keys)

    def problem(self, answers: list[Answer], complete: bool) -> str | None:
        """What is wrong with a run's answers. `complete` claims that they explain every failure."""
        if not answers:
            return "no answer"
        self.examine(answers)
        verdicts = [self._verdicts[answer] for answer in answers]
        for verdict in verdicts:
            if verdict.problem:
                return verdict.problem
        unexplained = self._failing_keys.difference(*(verdict.shown for verdict in verdicts))
        return f"no answer explains {min(unexplained)}" if complete and unexplained else None

    def _problem_on_paper(self, answer: Answer) -> str | None:
        """The checks that need no job."""
        if answer.key not in self._failing_keys:
            return f"the original run does not fail at {answer.key}"
        for file, lines in answer.lines.items():
            if lines and not 1 <= lines.min() <= lines.max() <= self._lengths.get(file, 0):
                return f"it names a line of {Path(file).name} that is not in the input"
        if answer.texts is not None:
            held = tuple(text for part in answer.lines.items() for text in _read_lines(*part))
            if held != answer.texts:
                return "its lines do not hold the reported text"
        return None

    def _holds_planted(self, answer: Answer) -> bool:
        lines = {Path(file).name: numbers for file, numbers in answer.lines.items()}
        if answer.texts is not None:
            is_planted = self._manifest.is_planted
            return any(is_planted(name, line) for name in lines for line in lines[name])
        return any(line in lines.get(name, ()) for name, line in self._manifest.planted())

    def _read_trace(self, trace: Answer) -> RDD[str]:
        partitions = 1 + len(trace) // LINES_PER_PARTITION
        parts = self._context.parallelize(list(trace.lines.items()), partitions)
        return parts.flatMap(lambda part: _read_lines(*part))

    def _run_jobs(self, inputs: list[RDD[str]]) -> list[frozenset[str]]:
        """The failing keys of the job on each input."""
        shown: list[set[str]] = [set() for _ in inputs]
        jobs = [self._failures(number, lines) for number, lines in enumerate(inputs)]
        for start in range(0, len(jobs), JOBS_PER_ACTION):
            for number, key in self._context.union(jobs[start : start + JOBS_PER_ACTION]).collect():
                shown[number].add(key)
        return [frozenset(keys) for keys in shown]

    def _failures(self, number: int, lines: RDD[str]) -> RDD[tuple[int, str]]:
        failing = self._subject.job(lines).filter(self._subject.faulty)
        return failing.map(lambda output: (number, key_of(output)))


def _all_but_one(texts: Texts) -> list[Texts]:
    return [texts[:place] + texts[place + 1 :] for place in range(len(texts))]


def _read_lines(file: str, numbers: BitMap64) -> Iterator[str]:
    with Path(file).open("rb") as lines:
        passed = 0
        for number in numbers:
            yield next(islice(lines, number - passed - 1, None)).rstrip(b"\r\n").decode()
            passed = number
