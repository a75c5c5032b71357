"""How many documents held a key before a window. Where a day was pruned, that is an upper bound."""

from collections.abc import Mapping
from typing import Final

from streamterm.models.counters import Column
from streamterm.models.strings import Hashes
from streamterm.query.frames import Layout
from streamterm.query.tails import Tails
from streamterm.query.windows import Window
from streamterm.scoring import bursts
from streamterm.scoring.bursts import Sample

LAYOUT: Final = Layout([Column.DOCUMENTS])


def exceeding(
    baseline: Window, tails: Tails, recent: Mapping[str, tuple[Hashes, Sample]]
) -> dict[str, tuple[Hashes, Sample, Sample]]:
    """Return each domain's keys that are well above their baseline, with both their samples.

    Whatever a summary may have dropped counts as seen, so no key looks new because of pruning.
    """
    counted = baseline.look_up(Column.DOCUMENTS, {d: hashes for d, (hashes, _) in recent.items()})
    found = {}
    for domain, (hashes, seen) in recent.items():
        usual = Sample(counted[domain], baseline.totals(domain).documents)
        may = bursts.may_rise(seen, usual)
        hashes, seen, usual = hashes[may], seen.of(may), usual.of(may)
        usual = usual._replace(
            holding=usual.holding + tails.most_dropped(baseline.sum, domain, hashes)
        )
        may = bursts.may_rise(seen, usual)
        found[domain] = hashes[may], seen.of(may), usual.of(may)
    return found
