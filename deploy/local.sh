#!/usr/bin/env bash
# Apache Kafka and Redis on free loopback ports, without Docker. Needs Java 17, Maven and Redis.
#
#   eval "$(deploy/local.sh up DIR)"    start both, and point streamterm at them
#   deploy/local.sh down DIR            stop them; DIR keeps their data and ports
#
# Name `kafka` or `redis` after DIR to act on that one alone. To change a server's settings, edit
# DIR/kafka.properties or DIR/redis.conf; `init DIR` writes them and starts nothing. Kafka loads
# plugins from DIR/plugins, and `jars DIR` prints the folder to compile them against.
# REDIS_SERVER may name another program than redis-server, such as valkey-server.
set -euo pipefail

kafka_version=4.4.0
redis_server=${REDIS_SERVER:-redis-server}
jars=${XDG_CACHE_HOME:-$HOME/.cache}/streamterm/kafka-$kafka_version

fail() {
  echo "local.sh: $*" >&2
  exit 1
}

need() { command -v "$1" >/dev/null || fail "$1 is not installed; on Debian: apt install $2"; }

fetch_kafka() {
  [[ -d $jars ]] && return
  need mvn maven
  echo "Fetching Kafka $kafka_version into $jars" >&2
  mkdir -p "$(dirname "$jars")"
  local work
  work=$(mktemp -d "$jars.XXXXXX")
  cat >"$work/pom.xml" <<EOF
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>local</groupId><artifactId>broker</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId>
      <version>$kafka_version</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version>
    </dependency>
  </dependencies>
</project>
EOF
  mvn --batch-mode --quiet --file "$work/pom.xml" dependency:copy-dependencies >&2 ||
    fail "Maven could not fetch Kafka"
  [[ -d $jars ]] || mv "$work/target/dependency" "$jars"
  rm -r "$work"
}

init() {
  [[ -f ports ]] && return
  python3 -c '
import socket
print(*(s.getsockname()[1] for s in [socket.create_server(("127.0.0.1", 0)) for _ in range(3)]))
' >ports
  read -r broker controller redis <ports
  cat >kafka.properties <<EOF
process.roles=broker,controller
node.id=1
controller.quorum.bootstrap.servers=127.0.0.1:$controller
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://127.0.0.1:$broker,CONTROLLER://127.0.0.1:$controller
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT
inter.broker.listener.name=PLAINTEXT
log.dirs=kafka-data
auto.create.topics.enable=false
offsets.topic.replication.factor=1
offsets.topic.num.partitions=2
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=2
share.coordinator.state.topic.replication.factor=1
share.coordinator.state.topic.min.isr=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
EOF
  cat >redis.conf <<EOF
bind 127.0.0.1
port $redis
appendonly yes
save ""
maxmemory-policy noeviction
EOF
}

# The id in an old pid file may have gone to another process since.
running() {
  [[ -f $1.pid && $(ps -ww -o args= -p "$(<"$1.pid")") =~ kafka\.Kafka|(redis|valkey)-server ]]
}

launch() {
  rm -f "$1.log"
  nohup "${@:2}" >"$1.log" 2>&1 </dev/null &
  echo $! >"$1.pid"
}

# Until the server's log has the given words.
await() {
  for _ in $(seq 1200); do
    grep -qs "$2" "$1.log" && return
    kill -0 "$(<"$1.pid")" 2>/dev/null || break
    sleep 0.1
  done
  tail -n 20 "$1.log" >&2
  fail "$1 did not start; see $PWD/$1.log"
}

up_kafka() {
  if ! running kafka; then
    need java default-jre-headless
    fetch_kafka
    local java=(java -Xmx512m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -cp "$jars/*:plugins")
    if [[ ! -d kafka-data ]]; then
      "${java[@]}" kafka.tools.StorageTool format --standalone --config kafka.properties \
        --cluster-id "$(python3 -c 'import secrets; print(secrets.token_hex(11)[:21] + "A")')" \
        >kafka.log 2>&1 || fail "could not format Kafka's storage; see $PWD/kafka.log"
    fi
    launch kafka "${java[@]}" kafka.Kafka kafka.properties
    await kafka "Kafka Server started"
  fi
  echo "export STREAMTERM_KAFKA=127.0.0.1:$broker"
}

up_redis() {
  if ! running redis; then
    need "$redis_server" redis-server
    local mode=()
    if grep -q '^sentinel ' redis.conf; then mode=(--sentinel); fi
    launch redis "$redis_server" redis.conf ${mode[@]+"${mode[@]}"}
    await redis "Ready to accept connections\|+monitor master"
  fi
  echo "export STREAMTERM_STORE=redis://127.0.0.1:$redis"
}

down() {
  if running "$1"; then kill "$(<"$1.pid")"; fi
  while running "$1"; do sleep 0.1; done
  rm -f "$1.pid"
}

[[ $# -ge 2 && $1 =~ ^(up|down|init|jars)$ && ${3:-kafka} =~ ^(kafka|redis)$ ]] ||
  fail "usage: local.sh up|down|init|jars DIR [kafka|redis]"
mkdir -p "$2"
cd "$2"
[[ $1 == down ]] || { init && read -r broker controller redis <ports; }
for server in ${3:-kafka redis}; do
  case $1 in
    up) "up_$server" ;;
    down) down "$server" ;;
    jars) [[ $server == redis ]] || { fetch_kafka; echo "$jars"; } ;;
  esac
done
