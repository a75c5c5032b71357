"""Whether memory levels off over a stream that is many times as long as `retention`."""

from benchmarks.rig import MB, report
from benchmarks.scale import Run
from streamterm.models.parts import HOUR, Part

DAYS = 15
A_DAY = 400


def past_retention(rig):
    """A bucket must also have gone unwritten for `retention`, so times of writing are backdated."""
    run = Run(rig, A_DAY, retention=f"{DAYS}d", interval="1s")
    catalog = f"{{{run.settings['namespace']}}}:catalog"
    for lap in range(1, 11):
        for _ in range(DAYS // 3):
            run.send(3 * 1440)
            run.wait_until_published()
            run.scorer.suspend()
            for part in map(Part.decode, rig.redis.hvals(catalog)):
                rig.redis.hset(
                    catalog, part.id, part._replace(written_at=part.hour * HOUR).encode()
                )
            run.scorer.resume()
        run.send(10)
        run.wait_until_published()
        sizes = run.consumers[0].memory_info().rss, run.scorer.memory_info().rss, rig.redis_memory()
        figures = ", ".join(f"{size / MB:,.0f}" for size in sizes)
        report(f"after {lap} retentions: MB of a consumer, the scorer, Redis", figures)
    run.close()
