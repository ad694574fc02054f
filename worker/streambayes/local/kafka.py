"""A local Apache Kafka cluster in KRaft mode, where each node is a broker and a controller."""

import base64
import shutil
import tempfile
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from streambayes.local.jars import kafka_jars
from streambayes.local.ports import HOST, free_port
from streambayes.local.process import Process
from streambayes.local.programs import find_program

QUICK_AND_SMALL = {
    "auto.create.topics.enable": "false",
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 1000,
    "log.cleaner.dedupe.buffer.size": 2 * 2**20,
    "offsets.topic.num.partitions": 1,
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 1000,
    "transaction.state.log.num.partitions": 1,
}
_JAVA_OPTIONS = [
    "-XX:-UsePerfData",  # a killed JVM would leave this file in the temp folder
    "-Djava.io.tmpdir=.",  # and the codecs' native libraries too
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    "-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info",
]


class LocalKafka:
    """Serves inside a `with` block, and leaves nothing behind. `brokers[n]` is the process of node n.

    `properties` beat the default server properties. `listener` names a security protocol, such as SASL_SSL, to
    serve on `listener_servers` as well. `format_arguments` go to Kafka's storage tool, as `--add-scram` must.
    The default `java_options` favour a quick start over peak speed.
    """

    def __init__(
        self,
        brokers: int = 1,
        *,
        properties: Mapping[str, object] | None = None,
        listener: str | None = None,
        format_arguments: Sequence[str] = (),
        java_options: Sequence[str] = ("-Xmx512m", "-XX:TieredStopAtLevel=1"),
    ) -> None:
        names = ["PLAINTEXT", "CONTROLLER", *([listener] if listener else [])]
        self._addresses = [{name: f"{HOST}:{free_port()}" for name in names} for _ in range(brokers)]
        self._overrides = properties or {}
        self._format_arguments = format_arguments
        self._java_options = [*_JAVA_OPTIONS, *java_options]
        self.bootstrap_servers = ",".join(node["PLAINTEXT"] for node in self._addresses)
        self.listener_servers = ",".join(node[listener] for node in self._addresses) if listener else ""
        self.brokers: list[Process] = []

    def __enter__(self) -> Self:
        java = [str(find_program("java")), *self._java_options, "-cp", str(kafka_jars() / "*")]
        cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        self.folder = Path(tempfile.mkdtemp(prefix="streambayes-kafka-"))
        try:
            self.brokers = [self._formatted(node, java, cluster_id) for node in range(len(self._addresses))]
            # No node is ready until most of them run.
            for broker in self.brokers:
                broker.launch()
            for broker in self.brokers:
                broker.wait_until_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        for broker in self.brokers:
            broker.kill()
        shutil.rmtree(self.folder)

    def _formatted(self, node: int, java: list[str], cluster_id: str) -> Process:
        folder = self.folder / str(node)
        folder.mkdir()
        lines = [f"{key}={value}\n" for key, value in self._properties(node).items()]
        (folder / "server.properties").write_text("".join(lines))
        storage_tool = ["kafka.tools.StorageTool", "format", f"--cluster-id={cluster_id}", "-c", "server.properties"]
        Process("Formatting Kafka's storage", [*java, *storage_tool, *self._format_arguments], folder).run()
        return Process("Kafka", [*java, "kafka.Kafka", "server.properties"], folder, "Kafka Server started")

    def _properties(self, node: int) -> dict[str, object]:
        addresses = self._addresses[node]
        protocols = {name: name for name in addresses} | {"CONTROLLER": "PLAINTEXT"}
        voters = [f"{number}@{other['CONTROLLER']}" for number, other in enumerate(self._addresses)]
        replicas = min(len(voters), 3)
        majority = replicas // 2 + 1
        return {
            "process.roles": "broker,controller",
            "node.id": node,
            "log.dirs": "data",
            "controller.quorum.voters": ",".join(voters),
            "controller.listener.names": "CONTROLLER",
            "listeners": ",".join(f"{name}://{address}" for name, address in addresses.items()),
            "listener.security.protocol.map": ",".join(f"{name}:{kind}" for name, kind in protocols.items()),
            "default.replication.factor": replicas,
            "offsets.topic.replication.factor": replicas,
            "transaction.state.log.replication.factor": replicas,
            "min.insync.replicas": majority,
            "transaction.state.log.min.isr": majority,
            **QUICK_AND_SMALL,
            **self._overrides,
        }
