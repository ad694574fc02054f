"""Turns dotted properties into kafka-python's arguments."""

import ssl
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer

from streambayes.errors import SettingsError
from streambayes.kafka.properties import FIXED, Properties

_DEFAULTS = {**KafkaAdminClient.DEFAULT_CONFIG, **KafkaProducer.DEFAULT_CONFIG, **KafkaConsumer.DEFAULT_CONFIG}

_RENAMED = {
    "fetch.wait.max.ms": "fetch_max_wait_ms",
    "message.max.bytes": "max_request_size",
    "sasl.password": "sasl_plain_password",
    "sasl.username": "sasl_plain_username",
    "socket.connection.setup.timeout.ms": "bootstrap_timeout_ms",
    "socket.receive.buffer.bytes": "receive_buffer_bytes",
    "socket.send.buffer.bytes": "send_buffer_bytes",
}

# These go into one SSL context.
_TLS = {
    "enable.ssl.certificate.verification",
    "ssl.ca.location",
    "ssl.ca.pem",
    "ssl.certificate.location",
    "ssl.cipher.suites",
    "ssl.crl.location",
    "ssl.endpoint.identification.algorithm",
    "ssl.key.location",
    "ssl.key.password",
}

# The arguments that have no default to tell their type by, and that text can express.
_TEXT = {"client_id", "group_id", "group_instance_id", "proxy_url", "transactional_id"}
_TEXT |= {"sasl_kerberos_domain_name", "sasl_kerberos_name", "sasl_plain_password", "sasl_plain_username"}
_NUMBERS = {"receive_buffer_bytes", "send_buffer_bytes"}

_CHOICES = {
    "security_protocol": ["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"],
    "sasl_mechanism": ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "GSSAPI", "AWS_MSK_IAM"],
    "compression_type": ["none", "gzip", "snappy", "lz4", "zstd"],
    "client_dns_lookup": ["use_all_dns_ips", "resolve_canonical_bootstrap_servers_only"],
}


def check(properties: Properties) -> None:
    given = arguments(properties)
    if given.get("security_protocol", "").startswith("SASL"):
        if "sasl_mechanism" not in given:
            raise SettingsError("this security.protocol needs the Kafka property sasl.mechanism")
        has_login = given.get("sasl_plain_username") and given.get("sasl_plain_password")
        if given["sasl_mechanism"].startswith(("PLAIN", "SCRAM")) and not has_login:
            raise SettingsError("this sasl.mechanism needs the Kafka properties sasl.username and sasl.password")


def arguments(properties: Properties) -> dict[str, Any]:
    """For all three kinds of client together. Each sets the fixed properties itself, in the library's terms."""
    given = dict(_argument(name, value) for name, value in properties.items() if name not in _TLS | FIXED.keys())
    if given.get("security_protocol", "").endswith("SSL"):
        given["ssl_context"] = _tls_context(properties)
    if given.get("compression_type") == "none":
        given["compression_type"] = None
    return given


def _argument(name: str, value: str) -> tuple[str, Any]:
    key = _RENAMED.get(name, name.replace(".", "_"))
    default = _DEFAULTS.get(key)
    if "_" in name or key.startswith("ssl_"):
        default, key = None, ""
    if key in _CHOICES:
        return key, _choice(name, value, _CHOICES[key])
    if isinstance(default, bool):
        return key, _choice(name, value, ["true", "false"]) == "true"
    if key in _NUMBERS or isinstance(default, int | float):
        if not value.isdecimal():
            raise SettingsError(f"Kafka property {name} must be a whole number")
        return key, int(value)
    if key in _TEXT or isinstance(default, str):
        return key, value
    raise SettingsError(
        f'kafka-python has no property {name}: check its spelling, or try kafka_client = "confluent-kafka"'
    )


def _choice(name: str, value: str, choices: list[str]) -> str:
    for choice in choices:
        if choice.lower() == value.lower():
            return choice
    raise SettingsError(f"with kafka-python, Kafka property {name} must be one of {', '.join(choices)}")


def _tls_context(properties: Properties) -> ssl.SSLContext:
    get = properties.get
    verify = get("enable.ssl.certificate.verification", "true").lower() != "false"
    try:
        context = ssl.create_default_context(cafile=get("ssl.ca.location"), cadata=get("ssl.ca.pem"))
        context.check_hostname = verify and get("ssl.endpoint.identification.algorithm") != "none"
        context.verify_mode = ssl.CERT_REQUIRED if verify else ssl.CERT_NONE
        if certificate := get("ssl.certificate.location"):
            # Without a password, OpenSSL would ask for one on the terminal.
            context.load_cert_chain(certificate, get("ssl.key.location"), get("ssl.key.password", ""))
        if revoked := get("ssl.crl.location"):
            context.load_verify_locations(revoked)
            context.verify_flags |= ssl.VERIFY_CRL_CHECK_LEAF
        if ciphers := get("ssl.cipher.suites"):
            context.set_ciphers(ciphers)
    except OSError as error:
        names = ", ".join(sorted(_TLS & properties.keys()))
        raise SettingsError(f"bad Kafka property: cannot set up TLS from {names}: {error}") from None
    return context
