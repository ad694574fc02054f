"""What a `redis_url` says. No error here repeats any of it, since a slip can put the password anywhere."""

import re
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from streambayes.errors import SettingsError

_SCHEME = re.compile(r"(rediss?)(?:\+(cluster|sentinel))?|(unix)")
_TLS_OPTIONS = (
    "ssl_ca_certs",
    "ssl_ca_path",
    "ssl_certfile",
    "ssl_keyfile",
    "ssl_password",
    "ssl_cert_reqs",
    "ssl_check_hostname",
)
_SENTINEL_OPTIONS = ("sentinel_username", "sentinel_password")
# The client library has more, but they could make it resend a write, or change the shape of its replies.
_OPTIONS = (
    *("db", "username", "password", "client_name"),
    *("socket_timeout", "socket_connect_timeout", "socket_keepalive", "health_check_interval"),
)
_FORMS = (
    "redis_url is not of the form redis://[user:password@]host:port/db, rediss:// for TLS, unix:///path, "
    "redis+cluster://host:port,host:port or redis+sentinel://host:port,host:port/service/db; "
    "percent-encode any @ / ? # [ ] in a password or an option"
)


class RedisUrl(NamedTuple):
    topology: str  # cluster, sentinel, or empty for one server
    nodes: list[tuple[str, int]]
    service: str
    one_server: str  # the credentials, database and options, as a URL that the client library reads
    address: str


def parse(url: str) -> RedisUrl:
    try:
        return _parse(url.strip())
    except ValueError:
        raise SettingsError(_FORMS) from None


def address_of(url: str) -> str:
    """For messages: without credentials or options."""
    return parse(url).address


def _parse(url: str) -> RedisUrl:
    scheme, _, rest = url.partition("://")
    if not (match := _SCHEME.fullmatch(scheme.lower())):
        raise ValueError
    scheme, topology = match[1] or match[3], match[2] or ""
    credentials, hosts, path, query = _parts(rest)
    if "#" in rest or "@" in query or ("@" in path and scheme != "unix"):
        raise ValueError
    _check_options([name for name, _ in parse_qsl(query, strict_parsing=True)], scheme, topology)
    if scheme == "unix":
        return RedisUrl("", [], "", url, path)

    service, _, database = path.strip("/").partition("/") if topology == "sentinel" else ("", "", path.strip("/"))
    nodes = [_node(host, 26379 if topology == "sentinel" else 6379) for host in hosts.split(",")]
    is_database = re.fullmatch("0?" if topology == "cluster" else "[0-9]*", database)
    if not is_database or (topology == "sentinel" and not service) or (len(nodes) > 1 and not topology):
        raise ValueError
    one_server = f"{scheme}://{credentials}@{hosts.partition(',')[0]}/{database}?{query}"
    return RedisUrl(topology, nodes, unquote(service), one_server, hosts + path)


def _parts(rest: str) -> tuple[str, str, str, str]:
    """`urlsplit` takes only one host."""
    rest, _, query = rest.partition("?")
    authority, slash, path = rest.partition("/")
    credentials, _, hosts = authority.rpartition("@")
    return credentials, hosts, slash + path, query


def _node(host: str, default_port: int) -> tuple[str, int]:
    parts = urlsplit(f"//{host}")
    return parts.hostname or "localhost", parts.port or default_port


def _check_options(names: list[str], scheme: str, topology: str) -> None:
    if scheme != "rediss" and set(names) & set(_TLS_OPTIONS):
        raise SettingsError("redis_url has TLS options but would connect without TLS; start it with rediss")
    known = (*_OPTIONS, *_TLS_OPTIONS, *(_SENTINEL_OPTIONS if topology == "sentinel" else ()))
    if not set(names) <= set(known):
        raise SettingsError(f"redis_url has an option that is not one of {', '.join(known)}")
