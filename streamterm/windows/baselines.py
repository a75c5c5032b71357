"""How many documents held a key before a window. Where a day was pruned, that is an upper bound."""

from collections.abc import Mapping, Sequence
from typing import Final, NamedTuple

from streamterm.models.counters import Column
from streamterm.models.strings import Hashes, Ints
from streamterm.scoring import bursts
from streamterm.scoring.bursts import Past, Sample
from streamterm.windows.frames import Layout
from streamterm.windows.tails import Tails
from streamterm.windows.windows import Window

REACH: Final = (Column.DOCUMENTS, Column.COPIES)
"""Their sum is all the documents that hold a key."""
LAYOUT: Final = Layout(REACH, is_only_looked_up=True)


class Baseline(NamedTuple):
    """The windows that a rising window is compared with. The first two are the baseline."""

    earlier: Window
    latest: Window
    weeks_ago: Sequence[Window] = ()

    def documents(self, domain: str) -> int:
        """Return the number of a domain's documents in the baseline."""
        return self.earlier.totals(domain).documents + self.latest.totals(domain).documents


class Exceeding(NamedTuple):
    """Some keys of one domain that are well above their past."""

    hashes: Hashes
    recent: Sample
    past: Past

    def of(self, keys: Ints) -> "Exceeding":
        """Return some of the keys."""
        return Exceeding(self.hashes[keys], self.recent.of(keys), self.past.of(keys))

    def rising(self) -> "Exceeding":
        """Return the keys that rise above all that is known of their past so far."""
        return self.of(bursts.burst(self.recent, bursts.usual_share(self.past)).nonzero()[0])


def exceeding(
    baseline: Baseline, tails: Tails, recent: Mapping[str, tuple[Hashes, Sample]]
) -> dict[str, Exceeding]:
    """Return each domain's keys that may rise. Each step costs more, and has fewer keys.

    Whatever a summary may have dropped counts as seen, so no key looks new because of pruning.
    """

    def samples(window: Window, wanted: Mapping[str, Hashes]) -> dict[str, Sample]:
        found = window.look_up(REACH, wanted).items()
        return {domain: Sample(held, window.totals(domain).reach) for domain, held in found}

    wanted = {domain: hashes for domain, (hashes, _) in recent.items()}
    earlier, latest = samples(baseline.earlier, wanted), samples(baseline.latest, wanted)
    found = {}
    for domain, (hashes, seen) in recent.items():
        one, other = earlier[domain], latest[domain]
        whole = Sample(one.holding + other.holding, one.documents + other.documents)
        keys = Exceeding(hashes, seen, Past(whole, latest[domain])).rising()
        early, late = (tails.most_dropped(w.sum, domain, keys.hashes) for w in baseline[:2])
        keys.past.baseline.holding[:] += early + late
        keys.past.latest.holding[:] += late
        found[domain] = keys.rising()
    wanted = {domain: keys.hashes for domain, keys in found.items()}
    weeks = [samples(week, wanted) for week in baseline.weeks_ago]
    return {
        domain: keys._replace(
            past=keys.past._replace(weeks_ago=[w[domain] for w in weeks])
        ).rising()
        for domain, keys in found.items()
    }
