"""Draw the samples of an input on which a pattern is learnt."""

from dataclasses import dataclass, field

from rowsift.core.subset import Subset
from rowsift.core.survey import InputSurvey, Values
from rowsift.search.patterns import Sample

SAMPLED, SPECIAL = 10_000, 2_000


@dataclass
class PatternSampler:
    survey: InputSurvey
    _read: dict[int, Values] = field(default_factory=dict)

    def sample(self, special: Subset, among: Subset, wanted: Subset | None = None) -> Sample | None:
        """The special records may be rare, so they are drawn apart. All that are wanted are in."""
        wanted = wanted or Subset()
        strata = [wanted, special - wanted, among - special]
        drawn = [wanted, strata[1].sampled(SPECIAL), among.sampled(SAMPLED) - special]
        read = self.values(sum(drawn, Subset()))
        rows, weights = dict[int, Values](), list[float]()
        for stratum, own in zip(strata, drawn, strict=True):
            for address in filter(read.__contains__, own):
                rows[address] = read[address]
                weights.append(len(stratum) / len(own))
        return Sample(self.survey.attributes, rows, weights) if rows else None

    def values(self, records: Subset) -> dict[int, Values]:
        """At least those of these records, unless the reader drops them. Each is read once."""
        if missing := Subset([address for address in records if address not in self._read]):
            self._read |= self.survey.values(missing)
        return self._read
