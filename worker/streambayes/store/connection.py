"""Redis clients from a URL, and their errors as ours. The only place that imports the client library."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote, urlsplit

import redis
from redis import exceptions
from redis.backoff import NoBackoff
from redis.retry import Retry

from streambayes.errors import RedisUnavailable, SettingsError, StreambayesError

Client = Any
_TIMEOUT = 5
_PASSING = ("OOM", "BUSY", "MISCONF", "NOREPLICAS", "READONLY", "MASTERDOWN", "LOADING", "maxmemory")
_FORMS = "redis://, rediss://, unix://, redis+cluster://host:port or redis+sentinel://host:port,host:port/service/db"


def connect(url: str, as_text: bool) -> Client:
    """A client that resends nothing by itself, and waits for no answer longer than a few seconds."""
    options: dict[str, Any] = {
        "decode_responses": as_text,
        "protocol": 2,
        "socket_timeout": _TIMEOUT,
        "socket_connect_timeout": _TIMEOUT,
        "retry": Retry(NoBackoff(), 0),
    }
    scheme, _, rest = url.partition("://")
    scheme, _, topology = scheme.partition("+")
    try:
        if topology == "sentinel":
            return _through_sentinel(scheme, rest, options)
        if topology == "cluster":
            return redis.RedisCluster.from_url(f"{scheme}://{rest}", **options)
        return redis.Redis.from_url(url, **options)
    except (ValueError, TypeError):  # their messages may repeat a password
        raise SettingsError(f"redis_url is not of the form {_FORMS}; percent-encode a password's @ / ? #") from None


def _through_sentinel(scheme: str, rest: str, options: dict[str, Any]) -> Client:
    parts = urlsplit(f"{scheme}://{rest}")
    credentials, at, hosts = parts.netloc.rpartition("@")
    service, _, database = parts.path.strip("/").partition("/")
    if not service:
        raise ValueError("no service")
    url = f"{scheme}://{credentials}{at}primary/{database}?{parts.query}"
    given: dict[str, Any] = redis.connection.parse_url(url)  # type: ignore[no-untyped-call]
    given = {name: value for name, value in given.items() if name not in ("host", "connection_class")}
    logins = {name: given.pop(f"sentinel_{name}", None) for name in ("username", "password")}
    tls = {name: value for name, value in given.items() if name.startswith("ssl")} | {"ssl": scheme == "rediss"}
    addresses = [
        (each.hostname or "", each.port or 26379) for each in (urlsplit(f"//{host}") for host in hosts.split(","))
    ]
    sentinels = redis.Sentinel(addresses, sentinel_kwargs=options | tls | logins | {"decode_responses": False})
    merged: dict[str, Any] = options | given | tls
    return sentinels.master_for(unquote(service), **merged)


def address_of(url: str) -> str:
    """For messages: without credentials or options."""
    return url.partition("://")[2].rpartition("@")[2].partition("?")[0]


@contextmanager
def sorted_errors(url: str) -> Iterator[None]:
    """Turns the client's errors into ones that say whether waiting helps."""
    where = f"Redis at {address_of(url)}"
    try:
        yield
    except (exceptions.RedisError, exceptions.RedisClusterException, OSError) as error:
        cause = error.__cause__ if isinstance(error, exceptions.RedisClusterException) and error.__cause__ else error
        text = str(cause).partition(" script: ")[0]
        if isinstance(cause, exceptions.AuthenticationError):
            raise StreambayesError(f"{where} refused the user name or password; check redis_url") from None
        if isinstance(cause.__context__, ssl.SSLCertVerificationError):
            raise StreambayesError(f"{where}: {text} Add ?ssl_ca_certs=PATH to redis_url") from None
        if isinstance(cause, exceptions.MovedError):
            raise SettingsError(f"{where} is a cluster; start redis_url with redis+cluster://") from None
        if isinstance(cause, exceptions.OutOfMemoryError) or "maxmemory" in text:
            raise RedisUnavailable(f"{where} is full; raise its maxmemory") from None
        if isinstance(cause, exceptions.ResponseError) and not _is_passing(cause):
            raise StreambayesError(f"{where} refused a command: {text}") from None
        raise RedisUnavailable(f"{where} is unavailable: {text}") from None


def _is_passing(error: exceptions.ResponseError) -> bool:
    kinds = exceptions.ReadOnlyError, exceptions.ClusterDownError, exceptions.TryAgainError
    return isinstance(error, kinds) or any(word in str(error) for word in _PASSING)


def eviction_policy(client: Client, key: str) -> str | None:
    """Of the server that holds the key. None if this user may not ask."""
    is_cluster = isinstance(client, redis.RedisCluster)
    where = {"target_nodes": client.get_node_from_key(key)} if is_cluster else {}
    try:
        policy: str | None = client.info("memory", **where).get("maxmemory_policy")
    except exceptions.ResponseError:
        return None
    return policy
