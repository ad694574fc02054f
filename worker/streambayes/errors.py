"""Errors, sorted by what happens next. A message names the cause and the remedy, never an event's contents."""


class StreambayesError(Exception):
    """An expected failure: the command stops with this message and exit status 1."""


class SettingsError(StreambayesError):
    """Wrong usage or settings: exit status 2."""


class BadEvent(StreambayesError):
    """One record cannot be used. It becomes a dead letter, and the rest go on."""


class Unavailable(StreambayesError):
    """A server did not answer, or the outcome of a call is unknown. A worker waits, recovers and goes on."""


class KafkaUnavailable(Unavailable):
    pass


class RedisUnavailable(Unavailable):
    pass


class Stale(StreambayesError):
    """What this process holds is out of date: partitions moved, or Redis changed under it. A worker recovers."""


class Gap(StreambayesError):
    """Kafka no longer holds what the model needs. The worker stops until someone runs `reset`."""
