"""Sorts either library's errors by what happens next. Both spell out the broker's error names, each in its own way."""

import logging
import re

from streambayes.errors import KafkaUnavailable, SettingsError, Stale, StreambayesError
from streambayes.kafka.properties import Properties, secrets

_NO_TRANSACTIONS = 'if the broker has no transactions, set delivery = "at-least-once"'

# The first match wins. A single word matches an error's name and a phrase its text, so a topic's name matches nothing.
_KINDS: list[tuple[str, type[StreambayesError], str]] = [
    ("sasl.* failed: local: ", KafkaUnavailable, "the connection broke while logging in"),
    (
        "unsupportedsaslmechanism|illegalsaslstate|unsupported sasl mechanism|current sasl state",
        StreambayesError,
        "Kafka does not offer this way to log in: check sasl.mechanism and security.protocol",
    ),
    (
        "authentication|saslauthenticationfailed",
        StreambayesError,
        "Kafka refused the user name or password: check sasl.username, sasl.password and sasl.mechanism",
    ),
    (
        "certificate verify failed",
        StreambayesError,
        "the broker's certificate is not trusted, or is for another host: check ssl.ca.location and bootstrap_servers",
    ),
    (
        "alert bad certificate|alert certificate|alert unknown ca",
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
        "msgsizetoolarge|messagesizetoolarge|recordlisttoolarge",
        StreambayesError,
        "a record is too large: raise the topic's max.message.bytes or the property message.max.bytes",
    ),
    (
        "invalidrecord",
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
    ("producerfenced|fenced|invalidproducerepoch", Stale, "the transaction was fenced"),
    ("offsetoutofrange|autooffsetreset|logtruncation", Stale, "a position is outside its partition"),
    ("unknowntopicorpart|unknowntopicorpartition|unknowntopic", KafkaUnavailable, "the topic does not exist"),
    (
        "invalidreceive|socket disconnected|handshake failed|might be caused by|security.protocol configuration",
        KafkaUnavailable,
        "Kafka closed the connection: it is restarting, or wants another security.protocol",
    ),
]

START_TRANSACTIONS = f"start transactions ({_NO_TRANSACTIONS})"


def sorted_error(error: Exception, action: str, properties: Properties) -> StreambayesError:
    if isinstance(error, StreambayesError):
        return error
    kind, cause = _kind(error) or (KafkaUnavailable, f"Kafka at {properties['bootstrap.servers']} is unavailable")
    return kind(f"cannot {action}: {cause} ({without_secrets(_text(error), properties)[:300]})")


def is_lasting(error: BaseException) -> bool:
    """Whether trying again is of no use."""
    found = _kind(error)
    return found is not None and found[0] is not KafkaUnavailable


def _text(error: BaseException) -> str:
    name = type(error).__name__
    return str(error) if name in str(error) or name == "KafkaException" else f"{name}: {error}"


def _kind(error: BaseException) -> tuple[type[StreambayesError], str] | None:
    text = _text(error)
    # librdkafka writes code=UNKNOWN_MEMBER_ID, and kafka-python UnknownMemberIdError, also inside other errors.
    spellings = re.findall(r"(?<=code=)\w+|\w+(?=Error\b)|Incompatible\w+", text)
    names = {spelling.replace("_", "").lower() for spelling in spellings}
    for signs, kind, cause in _KINDS:
        if any(re.search(sign, text.lower()) if " " in sign else sign in names for sign in signs.split("|")):
            return kind, cause
    return None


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
