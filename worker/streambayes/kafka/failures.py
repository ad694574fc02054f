"""Sorts either library's errors by what happens next. Both spell out the broker's error names, each in its own way."""

import logging
import re

from streambayes.errors import KafkaUnavailable, SettingsError, Stale, StreambayesError
from streambayes.kafka.properties import Properties, secrets

_NO_TRANSACTIONS = 'if the broker has no transactions, set delivery = "at-least-once"'

# The first match wins. A pattern sees the error in lower case, without spaces and underscores.
_KINDS: list[tuple[str, type[StreambayesError], str]] = [
    (
        "unsupportedsaslmechanism|illegalsaslstate",
        StreambayesError,
        "Kafka does not offer this way to log in: check sasl.mechanism and security.protocol",
    ),
    (
        "authenticationfailed|authenticationerror",
        StreambayesError,
        "Kafka refused the user name or password: check sasl.username, sasl.password and sasl.mechanism",
    ),
    (
        "certificateverifyfailed",
        StreambayesError,
        "the broker's certificate is not trusted, or is for another host: check ssl.ca.location and bootstrap_servers",
    ),
    (
        "alert(bad|unknown)?certificate|alertunknownca",
        StreambayesError,
        "Kafka refused this client's certificate: check ssl.certificate.location and ssl.key.location",
    ),
    (
        "transactionalidauthorizationfailed",
        StreambayesError,
        "an ACL is missing: this user needs Write on the transactional ids that start with the group's name",
    ),
    ("groupauthorizationfailed", StreambayesError, "an ACL is missing: this user needs Read on the group"),
    (
        "topicauthorizationfailed",
        StreambayesError,
        "an ACL is missing: this user needs Read on a topic to read it, Write to write to it and Create to create it",
    ),
    (
        "clusterauthorizationfailed",
        StreambayesError,
        "an ACL is missing: this broker asks for IdempotentWrite on the cluster",
    ),
    (
        "invalidsessiontimeout|invalidtransactiontimeout",
        SettingsError,
        "the broker does not allow this timeout: set the property session.timeout.ms or transaction.timeout.ms",
    ),
    (
        "inconsistentgroupprotocol|fencedinstanceid",
        StreambayesError,
        "another program is in the group, or has this group.instance.id: stop it, or name another model",
    ),
    (
        "(msg|message)sizetoolarge|recordlisttoolarge",
        StreambayesError,
        "a record is too large: raise the topic's max.message.bytes or the property message.max.bytes",
    ),
    (
        "invalidrecord|compactedtopic",
        StreambayesError,
        "Kafka refused a record: a compacted topic takes only records with keys",
    ),
    (
        "policyviolation|invalidreplicationfactor|invalidpartitions|invalidtopic|topicexception",
        StreambayesError,
        "Kafka refused the topic: create it yourself, or name another",
    ),
    (
        "unsupportedversion|unsupportedfeature|incompatiblebrokerversion|unsupportedformessageformat",
        StreambayesError,
        f"the broker lacks a feature: {_NO_TRANSACTIONS}",
    ),
    (
        "illegalgeneration|unknownmemberid|rebalanceinprogress|commitfailed|assignmentlost",
        Stale,
        "the group has rebalanced",
    ),
    ("producerfenced|code=fenced|invalidproducerepoch", Stale, "the transaction was fenced"),
    ("offsetoutofrange|autooffsetreset|logtruncation", Stale, "a position is outside its partition"),
]

START_TRANSACTIONS = f"start transactions ({_NO_TRANSACTIONS})"


def sorted_error(error: Exception, action: str, properties: Properties) -> StreambayesError:
    if isinstance(error, StreambayesError):
        return error
    name = type(error).__name__
    text = str(error) if name in str(error) or name == "KafkaException" else f"{name}: {error}"
    plain = re.sub(r"[ _]", "", text.lower())
    text = without_secrets(text, properties)[:300]
    for pattern, kind, cause in _KINDS:
        if re.search(pattern, plain):
            return kind(f"cannot {action}: {cause} ({text})")
    return KafkaUnavailable(f"cannot {action}: Kafka at {properties['bootstrap.servers']} is unavailable ({text})")


def without_secrets(text: str, properties: Properties) -> str:
    for secret in secrets(properties):
        text = text.replace(secret, "***")
    return text


class _Demoted(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        logging.getLogger(__package__).debug("%s: %s", record.name, record.getMessage())


def quiet_logger(name: str, level: int) -> logging.Logger:
    """A library's logger, turned into our debug lines: it logs each retry as an error, and we raise the outcome."""
    logger = logging.getLogger(name)
    logger.setLevel(level)
    logger.addHandler(_Demoted())
    logger.propagate = False
    return logger
