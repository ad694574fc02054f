"""The command line. Each command is the click command of the same name in a module of this package.

`--help` imports every command's module, so a module imports heavy things inside its function.
"""

import os
import sys
from importlib import import_module
from importlib.util import find_spec
from keyword import iskeyword
from typing import Any

import click

from streambayes.cli.logs import report_failure
from streambayes.errors import SettingsError, StreambayesError

COMMANDS = (
    *("demo", "services", "run", "send", "tail", "resend", "pipe", "evaluate"),
    *("inspect", "explain", "status", "ui", "export", "import", "forget", "merge", "reset"),
)
INTERRUPTED, PIPE_CLOSED = 130, 141  # what a shell reports for SIGINT and SIGPIPE


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for name in COMMANDS if find_spec(f"{__name__}.{_identifier(name)}")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        name = _identifier(cmd_name)
        command: click.Command = getattr(import_module(f"{__name__}.{name}"), name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()  # a closed pipe or a full disk shows here, not as a traceback at exit
        except StreambayesError as error:
            report_failure(str(error))
            ctx.exit(2 if isinstance(error, SettingsError) else 1)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            _drop_output()
            ctx.exit(PIPE_CLOSED)
        except OSError as error:
            report_failure(f"{error.filename}: {error.strerror}" if error.filename else str(error))
            _drop_output()
            ctx.exit(1)


def _identifier(command: str) -> str:
    return f"{command}_" if iskeyword(command) else command


def _drop_output() -> None:
    """Python flushes stdout once more as it exits."""
    if sys.stdout is sys.__stdout__:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(package_name="streambayes", message="streambayes %(version)s")
def main() -> None:
    """Streaming Naive Bayes for Kafka, with its counts readable in Redis.

    Events with a label are learned, and the others are classified. Start with `streambayes demo`.
    """
