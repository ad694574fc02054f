"""Redis clients from a URL, and their errors as ours. The only place that imports the client library."""

import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import redis
from redis import exceptions
from redis.backoff import NoBackoff
from redis.cluster import ClusterNode
from redis.retry import Retry

from streambayes.errors import RedisUnavailable, SettingsError, StreambayesError
from streambayes.store.url import address_of, parse

__all__ = ["Client", "address_of", "connect", "eviction_policy", "server_info", "sorted_errors"]

Client = Any
_TIMEOUT = 5
_PASSING_KINDS = exceptions.ReadOnlyError, exceptions.ClusterDownError, exceptions.TryAgainError
# An error's code comes first, or after a dash if Redis 6 met it in a script.
_PASSING = re.compile(r"(^|: -)(BUSY|MISCONF|NOREPLICAS|READONLY|MASTERDOWN|LOADING) ")
_FULL = re.compile(r"used memory > 'maxmemory'")
_FORBIDDEN = re.compile(r"ACL failure|user executing the script")
_ECHO = re.compile(r",? (with args beginning with|script: [0-9a-f]{40}).*", re.DOTALL)
_CERTIFICATE_ALERT = re.compile(r"ALERT_(CERTIFICATE|BAD_CERTIFICATE|UNKNOWN_CA)")


def connect(url: str, as_text: bool) -> Client:
    """A client that resends nothing by itself, and waits for no answer longer than a few seconds."""
    target = parse(url)
    options: dict[str, Any] = {
        "decode_responses": as_text,
        "protocol": 2,
        "socket_timeout": _TIMEOUT,
        "socket_connect_timeout": _TIMEOUT,
        "retry": Retry(NoBackoff(), 0),
    }
    try:
        given: dict[str, Any] = redis.connection.parse_url(target.one_server)  # type: ignore[no-untyped-call]
    except ValueError:  # its message may repeat a password
        raise SettingsError("redis_url has an option of the wrong type, or a password to percent-encode") from None
    if not target.topology:
        return redis.Redis.from_url(target.one_server, **options)

    options |= {name: value for name, value in given.items() if name not in ("host", "port", "connection_class")}
    options["ssl"] = "connection_class" in given
    if target.topology == "sentinel":
        logins = {name: options.pop(f"sentinel_{name}", None) for name in ("username", "password")}
        sentinels = _Sentinels(target.nodes, sentinel_kwargs=options | logins | {"db": 0, "decode_responses": True})
        return sentinels.master_for(target.service, **options)
    if options.pop("db", 0):
        raise SettingsError("a Redis Cluster has only database 0; take db out of redis_url")
    # A model needs only its own shard. The URL's host names are kept, since they outlive the nodes' addresses.
    nodes = [ClusterNode(*node) for node in target.nodes]  # type: ignore[no-untyped-call]
    return redis.RedisCluster(startup_nodes=nodes, require_full_coverage=False, dynamic_startup_nodes=False, **options)


class _Sentinels(redis.Sentinel):
    def discover_master(self, service_name: str) -> tuple[str, int]:
        """The library's own reports a wrong password, certificate or name as it does an outage."""
        failures: list[Exception] = []
        is_down = False
        for sentinel in list(self.sentinels):
            try:
                services: Any = sentinel.sentinel_masters()
            except exceptions.RedisError as error:
                error.add_note("Sentinel")
                failures.append(error)
                continue
            if not (state := services.get(service_name)):
                failures.append(exceptions.ResponseError(f"Sentinel has no such service, only {sorted(services)}"))
            elif self.check_master_state(state, service_name):  # type: ignore[no-untyped-call]
                self.sentinels.sort(key=lambda each: each is not sentinel)  # no need to wait for a dead one again
                return state["ip"], state["port"]
            else:
                is_down = True
        if is_down:
            raise exceptions.ConnectionError("the primary is down, and Sentinel has not replaced it yet")
        raise max(
            failures, key=lambda each: isinstance(each, exceptions.AuthenticationError | exceptions.ResponseError)
        )


@contextmanager
def sorted_errors(url: str) -> Iterator[None]:
    """Turns the client's errors into ones that say whether waiting helps."""
    try:
        yield
    except (exceptions.RedisError, exceptions.RedisClusterException, OSError) as error:
        raise _ours(error, url) from None


def _ours(error: Exception, url: str) -> StreambayesError:
    chain, where = list(_chain(error)), f"Redis at {address_of(url)}"
    cause = next((each for each in chain if isinstance(each, exceptions.RedisError)), error)
    text, is_tls = _ECHO.sub("", str(cause)).rstrip(" ."), url.startswith("rediss")
    if isinstance(cause, exceptions.AuthenticationError):
        if "Sentinel" in getattr(cause, "__notes__", ()):
            return StreambayesError(f"{where}: Sentinel refused the password; check sentinel_password in redis_url")
        return StreambayesError(f"{where} refused the user name or password; check redis_url")
    if fault := next(filter(None, map(_tls_fault, chain)), None) if is_tls else None:
        return StreambayesError(f"{where}: {fault}")
    if isinstance(cause, exceptions.MovedError):
        return SettingsError(f"{where} is a cluster; start redis_url with redis+cluster://")
    if "cluster support disabled" in text:
        return SettingsError(f"{where} is not a cluster; take +cluster out of redis_url")
    if isinstance(cause, exceptions.NoPermissionError) or _FORBIDDEN.search(text):
        return StreambayesError(f"{where} denied permission: {text}. docs/redis.md lists what to grant")
    if isinstance(cause, exceptions.OutOfMemoryError) or _FULL.search(text):
        return RedisUnavailable(f"{where} is full; raise its maxmemory")
    is_passing = isinstance(cause, _PASSING_KINDS) or _PASSING.search(text)
    if isinstance(cause, exceptions.ResponseError) and not is_passing:
        return StreambayesError(f"{where} refused a command: {text}")
    if re.search("reset by peer|closed by server|Broken pipe|EOF occurred", text):  # as it also does when it restarts
        text += ". If this lasts, it may want " + ("a client certificate" if is_tls else "TLS: rediss://")
    elif is_tls and any("handshake" in str(each) for each in chain):
        text += ". If this lasts, that port may have no TLS: redis://"
    return RedisUnavailable(f"{where} is unavailable: {text}")


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error and not isinstance(error, StreambayesError):
        yield error
        error = error.__cause__ or error.__context__


def _tls_fault(error: BaseException) -> str | None:
    if isinstance(error, ssl.SSLCertVerificationError):
        return (
            f"its certificate is not trusted ({error.verify_message.rstrip('.')}); "
            "check the host name, and name its authority with ?ssl_ca_certs=PATH in redis_url"
        )
    if isinstance(error, ssl.SSLError) and _CERTIFICATE_ALERT.search(str(error)):
        return "it wants a client certificate that it trusts; give ssl_certfile and ssl_keyfile in redis_url"
    is_bad_file = isinstance(error, ssl.SSLError) and re.search("PEM lib|X509", str(error))
    if is_bad_file or isinstance(error, FileNotFoundError | IsADirectoryError):
        return f"cannot load a certificate or key that redis_url names: {error}"
    return None


def server_info(client: Client, key: str, section: str) -> dict[str, Any]:
    """A section of INFO, from the server that holds the key. Empty if this user may not ask."""
    is_cluster = isinstance(client, redis.RedisCluster)
    where = {"target_nodes": client.get_node_from_key(key)} if is_cluster else {}
    try:
        return client.info(section, **where)  # type: ignore[no-any-return]
    except exceptions.ResponseError as error:
        if _PASSING.search(str(error)):
            raise
        return {}


def eviction_policy(client: Client, key: str) -> str | None:
    return server_info(client, key, "memory").get("maxmemory_policy")
