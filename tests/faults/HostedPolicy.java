import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Bounds the settings of new topics, as hosted brokers do. */
public class HostedPolicy implements CreateTopicPolicy {
    public void validate(RequestMetadata topic) {
        bound(topic, "max.message.bytes", 0, 8_388_608);
        bound(topic, "retention.ms", 1, 2_592_000_000L);
        bound(topic, "segment.ms", 14_400_000, Long.MAX_VALUE);
    }

    private void bound(RequestMetadata topic, String name, long least, long most) {
        String value = topic.configs().get(name);
        if (value != null && (Long.parseLong(value) < least || Long.parseLong(value) > most)) {
            throw new PolicyViolationException(name + " must be from " + least + " to " + most);
        }
    }

    public void configure(Map<String, ?> settings) {}

    public void close() {}
}
