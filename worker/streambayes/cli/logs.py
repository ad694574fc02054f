"""Log lines on stderr, as text or JSON."""

import logging

from streambayes.cli.terminal import note, printable


class _TextFormatter(logging.Formatter):
    """A message stays on one line, so that no name in it can pass for another log line."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable(super().formatMessage(record))

    def format(self, record: logging.LogRecord) -> str:
        return "\n".join(map(printable, super().format(record).split("\n")))  # the lines of a traceback


def set_up_logging(log_format: str) -> None:
    """Shows this package's lines from INFO up, and the libraries' from WARNING up."""
    handler = logging.StreamHandler()
    handler.name = f"streambayes-{log_format}"
    if log_format == "json":
        from pythonjsonlogger.json import JsonFormatter

        names = {"levelname": "level", "name": "logger"}
        handler.setFormatter(JsonFormatter("%(levelname)s %(name)s %(message)s", rename_fields=names, timestamp="time"))
    else:
        handler.setFormatter(_TextFormatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("streambayes").setLevel(logging.INFO)
    logging.captureWarnings(True)


def report_failure(message: str) -> None:
    """A command's last words. In a JSON log they are JSON too, so that a collector keeps them."""
    if any(handler.name == "streambayes-json" for handler in logging.getLogger().handlers):
        logging.getLogger("streambayes").error("%s", message)
    else:
        for line in f"Error: {message}".split("\n"):
            note(line)
