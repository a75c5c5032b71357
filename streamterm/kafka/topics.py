"""Creates the topics, checks their settings, and asks for their offsets."""

import logging
from datetime import timedelta
from typing import Final, NamedTuple

from kafka import KafkaAdminClient, TopicPartition, errors
from kafka.admin import ConfigResource, OffsetSpec

from streamterm.errors import StreamtermError, Unavailable
from streamterm.kafka.clients import MAX_MESSAGE_BYTES, WAIT_MS, connect, translate_errors
from streamterm.settings import Settings

log = logging.getLogger(__name__)

DOCUMENT_PARTITIONS: Final = 6
OLDEST_KAFKA: Final = (0, 11)
"""The first with records' headers, and with reads that leave out aborted transactions."""
_MILLISECOND: Final = timedelta(milliseconds=1)


class MissingTopic(Unavailable):
    """Kafka has no such topic. Someone may yet create it, so this is waited out."""


class Extent(NamedTuple):
    """An extent is the range of offsets that each partition of a topic holds."""

    topic_id: str
    """Kafka's id for the topic, which changes if it is deleted and created again. Before
    Kafka 2.8, it is empty."""
    starts: dict[int, int]
    ends: dict[int, int]
    """The offset that follows each partition's last committed record."""

    @property
    def end(self) -> str:
        """Return a name for where the topic ends. It is empty if it has never had a record."""
        return f"{sum(self.ends.values())}@{self.topic_id}" if any(self.ends.values()) else ""


class Topics:
    """This is an admin client for streamterm's topics."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._admin = connect(KafkaAdminClient, settings, request_timeout_ms=WAIT_MS)
        self._version: tuple[int, ...] = self._admin._manager.broker_version
        self.codec = "zstd" if self._version >= (2, 1) else "lz4"
        """The best compression that the brokers take."""
        if self._version < OLDEST_KAFKA:
            self.close()
            raise StreamtermError(
                f"Kafka at {settings.kafka} is too old, or kafka_options.api_version is. "
                f"Use {OLDEST_KAFKA[0]}.{OLDEST_KAFKA[1]} or newer."
            )

    def ensure_documents(self, name: str) -> None:
        """Create a documents topic if it is missing, or warn if it could lose documents."""
        retention = self._settings.retention
        if "store" not in self._settings.model_fields_set and not retention:
            retention = timedelta(days=30)  # a producer knows no store, and its consumers use Redis
        wanted = retention // _MILLISECOND if retention else -1
        configs = self._ensure(name, DOCUMENT_PARTITIONS, {"retention.ms": str(wanted)}, {})
        kept = int(configs.get("retention.ms", -1))
        if kept >= 0 and (wanted < 0 or kept < wanted):
            log.warning(
                "The topic %s keeps records for less time than retention, so a lost store could "
                "not be rebuilt in full. Set its retention.ms to %d.",
                *(name, wanted),
            )
        if int(configs.get("retention.bytes", -1)) >= 0:
            log.warning("The topic %s may drop records early. Set its retention.bytes to -1.", name)
        if "compact" in configs.get("cleanup.policy", ""):
            log.warning(
                "The topic %s is compacted, so Kafka may drop a document for a later one with the "
                "same key, even before it is counted. Set its cleanup.policy to delete.",
                name,
            )

    def ensure_compacted(self, name: str) -> None:
        """Create a compacted topic if it is missing, or warn if it is not compacted."""
        # Only closed segments are compacted, and each new subscriber reads all that is left.
        configs = self._ensure(name, 1, {"cleanup.policy": "compact"}, {"segment.ms": "600000"})
        if configs.get("cleanup.policy", "compact") != "compact":
            log.warning(
                "The topic %s is not compacted, or also deletes, so a new reader will get old "
                "records or miss some. Set its cleanup.policy to compact.",
                name,
            )

    def ensure_rejected(self) -> None:
        """Create the topic of rejected records if it is missing."""
        self._ensure(self._settings.rejected_topic, 1, {}, {})

    def extent(self, name: str) -> Extent:
        """Return a topic's first and last offsets. Raises MissingTopic."""
        with translate_errors(self._settings):
            (topic,) = self._admin.describe_topics([name])
            if topic["error_code"] == errors.UnknownTopicOrPartitionError.errno:
                raise MissingTopic(f"Kafka has no topic {name}. Create it, or check namespace.")
            if topic["error_code"]:
                raise errors.for_code(topic["error_code"])(name)
            numbers = [partition["partition_index"] for partition in topic["partitions"]]
            starts, ends = (
                self._offsets(name, numbers, spec)
                for spec in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
            )
        return Extent(topic.get("topic_id") or "", starts, ends)

    def close(self) -> None:
        """Close the client's connections."""
        self._admin.close()

    def _offsets(self, name: str, partitions: list[int], spec: int) -> dict[int, int]:
        wanted = {TopicPartition(name, number): spec for number in partitions}
        answers = self._admin.list_partition_offsets(wanted, "read_committed", WAIT_MS)
        return {partition.partition: answer.offset for partition, answer in answers.items()}

    def _ensure(
        self, name: str, partitions: int, needed: dict[str, str], preferred: dict[str, str]
    ) -> dict[str, str]:
        """Create the topic if it is missing. Return an existing one's settings, if readable."""
        with translate_errors(self._settings):
            (topic,) = self._admin.describe_topics([name])
            if topic["error_code"] == errors.TopicAuthorizationFailedError.errno:
                raise StreamtermError(f"Kafka refused access to {name}. Grant it in an ACL.")
            if topic["error_code"] == errors.UnknownTopicOrPartitionError.errno:
                self._create(name, partitions, needed, preferred)
                return {}
            if "DESCRIBE_CONFIGS" not in topic.get("authorized_operations", ["DESCRIBE_CONFIGS"]):
                return {}
            answers = self._admin.describe_configs([ConfigResource("TOPIC", name)], False, "all")
        return {key: config["value"] for key, config in answers["topic"][name].items()}

    def _default_replicas(self) -> int:
        """Return what gives a topic the default replication. Before Kafka 2.4, -1 does not."""
        if self._version >= (2, 4):
            return -1
        brokers, name = self._admin.describe_cluster()["brokers"], "default.replication.factor"
        asked = ConfigResource("BROKER", str(brokers[0]["broker_id"]), [name])
        (configs,) = self._admin.describe_configs([asked], False, "all")["broker"].values()
        return int(configs[name]["value"]) if configs else min(3, len(brokers))  # an ACL may refuse

    def _create(
        self, name: str, partitions: int, needed: dict[str, str], preferred: dict[str, str]
    ) -> None:
        """Create a topic, with fewer settings after each refusal: hosted brokers limit them."""
        size = {"max.message.bytes": str(MAX_MESSAGE_BYTES)}
        configs = needed | preferred | size
        attempts = [configs, needed | size, needed]
        refusals, replicas = list[str](), self._default_replicas()
        for attempt in attempts if preferred else attempts[1:]:
            topic = {
                "num_partitions": partitions,
                "replication_factor": replicas,
                "configs": attempt,
            }
            (answer,) = self._admin.create_topics({name: topic}, raise_errors=False)["topics"]
            kind = errors.for_code(answer["error_code"])
            if kind in (errors.NoError, errors.TopicAlreadyExistsError):  # another was quicker
                if name in self._settings.documents_topics and not name.endswith(".documents"):
                    log.warning("Kafka had no topic %s, so it has been created.", name)  # a typo?
                if refusals:
                    log.info("The topic %s keeps a default of Kafka's: %s.", name, refusals[-1])
                self._admin.wait_for_topics([name], 3 * WAIT_MS)
                return
            refusals.append((answer.get("error_message") or kind.message).rstrip(". "))
            if kind.retriable:
                raise kind(refusals[-1])
            if kind not in (errors.PolicyViolationError, errors.InvalidConfigurationError):
                break
        wanted = ", ".join(f"{key}={value}" for key, value in configs.items())
        raise StreamtermError(
            f"The topic {name} is missing, and Kafka refused to create it: {refusals[-1]}. "
            f"Have it created with {wanted}, or as near to that as Kafka allows."
        )
