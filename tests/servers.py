"""Secured, replicated and clustered servers for a test to own. Each builder is a context manager.

For Valkey, use `LocalRedis(program="valkey-server")`.
"""

import tempfile
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import tenacity
import trustme
from cryptography.hazmat.primitives import serialization
from kafka import KafkaAdminClient
from kafka.admin import (
    ACL,
    ACLFilter,
    ACLOperation,
    ACLPermissionType,
    ACLResourcePatternType,
    ResourcePattern,
    ResourceType,
)
from redis import Redis, RedisError, ResponseError

from streambayes.local import LocalKafka, LocalRedis
from streambayes.local.ports import HOST, free_port

SCRAM = "SCRAM-SHA-512"
SUPER_USER = "admin"


def password_of(user):
    return f"{user}-password"


def wait_until(condition, *, despite=()):
    """Polls for up to a minute, also while `condition` raises one of the errors in `despite`."""
    retry = tenacity.retry_if_not_result(bool) | tenacity.retry_if_exception_type(despite)
    return tenacity.Retrying(retry=retry, wait=tenacity.wait_fixed(0.05), stop=tenacity.stop_after_delay(60))(condition)


def command(server, *words):
    """One command to a LocalRedis, with the reply as redis-py gives it in RESP2."""
    with Redis.from_url(server.url, decode_responses=True, protocol=2, socket_timeout=60) as client:
        return client.execute_command(*words)


@dataclass
class Certificates:
    ca_file: str
    other_ca_file: str  # signed nothing that the server shows
    server_file: str  # the key, then the certificate


@contextmanager
def certificates():
    authority = trustme.CA()
    with tempfile.TemporaryDirectory(prefix="streambayes-tls-") as folder:
        files = Certificates(*(str(Path(folder, name)) for name in ("ca.pem", "other-ca.pem", "server.pem")))
        authority.cert_pem.write_to_path(files.ca_file)
        trustme.CA().cert_pem.write_to_path(files.other_ca_file)
        # Java reads a PEM key only as PKCS #8, which trustme does not write.
        server = authority.issue_cert(HOST)
        key = serialization.load_pem_private_key(server.private_key_pem.bytes(), None)
        pem = key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        Path(files.server_file).write_bytes(pem + server.cert_chain_pems[0].bytes())
        yield files


@dataclass
class SecuredKafka:
    """`bootstrap_servers` needs TLS and SCRAM. `local.bootstrap_servers` needs neither and may do anything."""

    local: LocalKafka
    certificates: Certificates

    @property
    def bootstrap_servers(self):
        return self.local.listener_servers

    def properties(self, user="worker"):
        """Client properties under librdkafka's dotted names."""
        return {
            "security.protocol": "SASL_SSL",
            "sasl.mechanism": SCRAM,
            "sasl.username": user,
            "sasl.password": password_of(user),
            "ssl.ca.location": self.certificates.ca_file,
        }

    def allow(self, user, resource_type, name, *operations, prefixed=False):
        """For example `allow("worker", "topic", "events", "read")`. Returns once the broker applies it."""
        kind = ACLResourcePatternType.PREFIXED if prefixed else ACLResourcePatternType.LITERAL
        resource = ResourcePattern(ResourceType[resource_type.upper()], name, kind)
        with closing(KafkaAdminClient(bootstrap_servers=self.local.bootstrap_servers)) as admin:
            for operation in operations:
                rule = f"User:{user}", "*", ACLOperation[operation.upper()], ACLPermissionType.ALLOW, resource
                admin.create_acls([ACL(*rule)])
                wait_until(lambda rule=rule: admin.describe_acls(ACLFilter(*rule))[0])


@contextmanager
def secured_kafka(users=("worker",), *, acls=False):
    """With `acls`, SUPER_USER may do anything, and `users` nothing until `allow` says so."""
    logins = [f"--add-scram={SCRAM}=[name={user},password={password_of(user)}]" for user in (SUPER_USER, *users)]
    with certificates() as files:
        login_module = "org.apache.kafka.common.security.scram.ScramLoginModule"
        properties = {
            "sasl.enabled.mechanisms": SCRAM,
            f"listener.name.sasl_ssl.{SCRAM.lower()}.sasl.jaas.config": f"{login_module} required;",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": files.server_file,
        }
        if acls:
            properties["authorizer.class.name"] = "org.apache.kafka.metadata.authorizer.StandardAuthorizer"
            properties["super.users"] = f"User:{SUPER_USER};User:ANONYMOUS"  # the broker itself is anonymous
        with LocalKafka(properties=properties, listener="SASL_SSL", format_arguments=logins) as local:
            yield SecuredKafka(local, files)


@dataclass
class SecuredRedis:
    local: LocalRedis
    certificates: Certificates

    def url(self, user=SUPER_USER):
        return (
            f"rediss://{user}:{password_of(user)}@{HOST}:{self.local.port}/0?ssl_ca_certs={self.certificates.ca_file}"
        )


@contextmanager
def secured_redis(**users):
    """TLS only, and no default user. Besides SUPER_USER it has `users`, such as `reader="~streambayes:* +@read"`."""
    port = free_port()
    with certificates() as files:
        arguments = ["--port", "0", "--tls-port", str(port), "--tls-auth-clients", "no"]
        arguments += ["--tls-cert-file", files.server_file, "--tls-key-file", files.server_file]
        arguments += ["--user", "default", "off"]
        for user, rules in {SUPER_USER: "~* &* +@all", **users}.items():
            arguments += ["--user", user, "on", f">{password_of(user)}", *rules.split()]
        with LocalRedis(*arguments, port=port) as local:
            yield SecuredRedis(local, files)


@dataclass
class RedisSentinel:
    """Two nodes and one Sentinel. Killing `primary` also brings a failover, after a few seconds."""

    sentinel: LocalRedis
    nodes: list[LocalRedis]
    service = "main"

    @property
    def primary(self):
        _, port = command(self.sentinel, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", self.service)
        return next(node for node in self.nodes if node.port == int(port))

    @property
    def replica(self):
        primary = self.primary
        return next(node for node in self.nodes if node is not primary)

    def fail_over(self):
        """Returns once the nodes have swapped roles. Writes that the old primary took meanwhile are lost."""
        successor = self.replica
        wait_until(lambda: command(self.sentinel, "SENTINEL", "FAILOVER", self.service), despite=ResponseError)
        wait_until(lambda: self.primary is successor)
        self.wait_until_replicating()

    def wait_until_replicating(self):
        wait_until(
            lambda: command(self.replica, "INFO", "replication").get("master_link_status") == "up", despite=RedisError
        )


@contextmanager
def redis_sentinel():
    quick_sync = "--repl-diskless-sync-delay", "0"
    with LocalRedis(*quick_sync) as first, LocalRedis(*quick_sync) as second, LocalRedis("--sentinel") as sentinel:
        group = RedisSentinel(sentinel, [first, second])
        command(second, "REPLICAOF", HOST, first.port)
        command(second, "CONFIG", "REWRITE")
        # At Sentinel's own pace, each failover takes over ten seconds.
        for period in ("info-period", "publish-period"):
            command(sentinel, "SENTINEL", "DEBUG", period, 200)
        command(sentinel, "SENTINEL", "MONITOR", group.service, HOST, first.port, 1)
        command(sentinel, "SENTINEL", "SET", group.service, "down-after-milliseconds", 2000, "failover-timeout", 5000)
        group.wait_until_replicating()
        wait_until(lambda: command(sentinel, "SENTINEL", "REPLICAS", group.service))
        yield group


@contextmanager
def redis_cluster(shards=3):
    """Yields the nodes, which share the slots evenly and have no replicas."""
    with ExitStack() as stack:
        nodes, bus_ports = [], [free_port() for _ in range(shards)]
        for number, bus_port in enumerate(bus_ports):
            node = stack.enter_context(LocalRedis("--cluster-enabled", "yes", "--cluster-port", str(bus_port)))
            command(node, "CLUSTER", "ADDSLOTSRANGE", 16384 * number // shards, 16384 * (number + 1) // shards - 1)
            for known, known_bus_port in zip(nodes, bus_ports, strict=False):
                command(node, "CLUSTER", "MEET", HOST, known.port, known_bus_port)
            nodes.append(node)
        wait_until(lambda: all("cluster_state:ok" in command(node, "CLUSTER", "INFO") for node in nodes))
        yield nodes
