"""The redis-cli commands that show a model's raw counts, ready to paste and with no password in them."""

import shlex
from collections.abc import Iterable
from urllib.parse import parse_qsl, unquote, urlsplit

from streambayes.cli.terminal import printable
from streambayes.core.names import escape
from streambayes.core.snapshot import class_key
from streambayes.store import Reader

_TLS_FLAGS = {"ssl_ca_certs": "--cacert", "ssl_certfile": "--cert", "ssl_keyfile": "--key"}


class RedisCli:
    def __init__(self, reader: Reader, program: str = "redis-cli") -> None:
        self._prefix, self._start = reader.prefix, [program, *_connection_flags(reader)]

    def classes(self) -> str:
        return command_line([*self._start, "HGETALL", self._prefix + "classes"])

    def counts(self, label: str, names: Iterable[str]) -> str:
        """Not HGETALL, which on a large class would hold up the workers."""
        return command_line([*self._start, "HMGET", self._prefix + class_key(escape(label)), *names])


def command_line(words: Iterable[str]) -> str:
    return " ".join(shlex.quote(word) if printable(word) == word else _in_bytes(word) for word in words)


def _in_bytes(word: str) -> str:
    return "$'" + "".join(f"\\x{byte:02x}" for byte in word.encode(errors="replace")) + "'"


def _connection_flags(reader: Reader) -> list[str]:
    url = urlsplit(reader.url)
    options, (scheme, _, topology) = dict(parse_qsl(url.query)), url.scheme.partition("+")
    database = url.path.strip("/")
    if scheme == "unix":
        flags, database = ["-s", unquote(url.path)], ""
    else:
        if topology == "sentinel":  # which redis-cli cannot ask
            with reader.errors():
                host, port = reader.client.connection_pool.get_master_address()
            database = database.partition("/")[2]
        else:
            host, port = url.hostname or "localhost", url.port or 6379
        flags = ["-h", host] * (host not in ("localhost", "127.0.0.1")) + ["-p", str(port)] * (port != 6379)
    if (database := options.get("db", database)) not in ("", "0"):
        flags += ["-n", database]
    flags += ["-c"] * (topology == "cluster") + ["--tls"] * (scheme == "rediss")
    flags += [word for option, flag in _TLS_FLAGS.items() if option in options for word in (flag, options[option])]
    has_password = bool(url.password or "password" in options)
    # A lone word before the @ may well be a password.
    if has_password and (user := unquote(url.username or options.get("username", ""))):
        flags += ["--user", user]
    return flags + ["--askpass"] * has_password
