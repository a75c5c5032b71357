"""These methods of a monitor take documents out of the store, or count them again."""

from collections.abc import Callable, Sequence
from functools import cached_property

from streamterm.api import lazy
from streamterm.api.base import MonitorBase, T
from streamterm.windows.view import View

Names = str | Sequence[str] | None


class CorrectionMethods(MonitorBase):
    """These are the methods behind the commands `forget`, `recount` and `reset`."""

    def forget(
        self,
        *,
        source: Names = (),
        url: Names = (),
        id: Names = (),
        confirm: Callable[[int], bool] = bool,
    ) -> int:
        """Take out the documents that fit all that is given, keep them out, and return how many.

        `confirm` is told their number first, and can refuse.
        """
        selection = lazy.marks.Selection.of(source, url, id)
        return self._correct(
            lambda view: lazy.corrections.forget(view, self._forgotten, selection, confirm)
        )

    def unforget(self, *, source: Names = (), url: Names = (), id: Names = ()) -> int:
        """Let forgotten documents in again when they are next fed, and return how many."""
        view, topic = View(self.store(), self.settings), self._forgotten
        return lazy.corrections.unforget(view, topic, lazy.marks.Selection.of(source, url, id))

    def recount(self) -> int:
        """Count the stored documents again under this monitor's settings, and return how many."""
        return self._correct(lazy.corrections.recount)

    def reset(self, domain: str | None = None) -> None:
        """Delete one domain, or everything. Offsets stay, so Kafka does not bring it back."""
        self.require_domains([] if domain is None else [domain])
        self._correct(lambda view: lazy.corrections.reset(view, domain))

    def _correct(self, work: Callable[[View], T]) -> T:
        view = View(self.store(), self.settings)
        publisher = self._publisher  # if Kafka is down, fail before anything is changed
        result = work(view)
        # This process may not have the settings of the one that scores and expires.
        publisher.withdraw_emptied()
        if not self.settings.kafka:
            publisher.publish_unless_scored(expire=False)
        return result

    @cached_property
    def _forgotten(self) -> "lazy.compacted.CompactedTopic | None":
        return self._topic(self.settings.forgotten_topic)
