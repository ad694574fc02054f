import json
import logging
import os
import pty
import subprocess
import sys

import click
import pytest
from click.testing import CliRunner
from rich.console import Console

from streambayes.cli import main
from streambayes.cli.logs import report_failure, set_up_logging
from streambayes.cli.terminal import file_progress, literal, printable, printable_json

WITH_COMMAND = """
import click, sys
from streambayes.cli import main
from streambayes.errors import *
def body():
    {}
main.get_command = lambda *_: click.command("x")(body)
main(["x"])
"""


def python(program):
    return [sys.executable, "-c", program]


@pytest.mark.parametrize(
    ("body", "status", "stderr"),
    [
        ("raise StreambayesError('no \\x1b[31m')", 1, "Error: no \\x1b[31m\n"),
        ("raise SettingsError('bad')", 2, "Error: bad\n"),
        ("raise KeyboardInterrupt", 130, ""),
        ("open('/nowhere/a')", 1, "Error: /nowhere/a: No such file or directory\n"),
    ],
)
def test_an_expected_failure_is_one_line_and_a_status(body, status, stderr):
    result = subprocess.run(python(WITH_COMMAND.format(body)), capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (status, stderr)


def test_a_closed_pipe_is_quiet():
    reading, writing = os.pipe()
    os.close(reading)
    result = subprocess.run(python(WITH_COMMAND.format("print(1)")), stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (result.returncode, result.stderr) == (141, b"")


def test_help_imports_nothing_heavy():
    program = (
        "import sys; from streambayes.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    )
    modules = subprocess.check_output(python(program), text=True).splitlines()[-1].split()
    assert "streambayes.cli.send" in modules
    assert not {"numpy", "numba", "kafka", "confluent_kafka", "redis", "rich", "river", "rattler"} & set(modules)


@pytest.mark.parametrize("command", main.list_commands(click.Context(main)))
def test_each_command_has_an_example_in_its_help(command):
    result = CliRunner().invoke(main, [command, "--help"])
    assert result.exit_code == 0
    assert f"streambayes {command}" in result.stdout


def test_the_version_is_shown():
    assert CliRunner().invoke(main, ["--version"]).stdout.startswith("streambayes 0.")


def test_users_text_stays_text_on_a_terminal():
    assert printable("é\x1b[2J\n\x9b\u202e") == "é\\x1b[2J\\n\\x9b\\u202e"
    assert printable_json('"é\x9b"') == '"é\\u009b"'
    console = Console()
    with console.capture() as shown:
        console.print(literal("[red]a[/b] :smile:"))
    assert shown.get() == "[red]a[/b] :smile:\n"


def test_progress_shows_only_on_a_terminal(tmp_path):
    path = tmp_path / "[b]long.jsonl"
    path.write_bytes(b"\n" * (2 << 20))
    with file_progress(str(path)) as progress:
        assert progress is None
    program = f"from streambayes.cli.terminal import *\nwith file_progress({str(path)!r}) as show: show(1 << 20)"
    screen, terminal = pty.openpty()
    subprocess.run(python(program), stderr=terminal, env=os.environ | {"TERM": "xterm"}, check=True)
    shown = os.read(screen, 1 << 16)
    os.close(screen)
    os.close(terminal)
    assert b"[b]long.jsonl" in shown
    assert b"50%" in shown


@pytest.fixture
def log(monkeypatch):
    monkeypatch.setattr(logging.getLogger(), "handlers", [])
    yield logging.getLogger("streambayes.test")
    logging.captureWarnings(False)
    logging.getLogger("streambayes").setLevel(logging.NOTSET)


def test_a_text_log_line_cannot_be_forged(log, capsys):
    set_up_logging("text")
    log.info("class %s", "a\nERROR \x1b[0m")
    [line] = capsys.readouterr().err.splitlines()
    assert line.endswith("INFO class a\\nERROR \\x1b[0m")


def test_a_json_log_stays_json_to_its_last_line(log, capsys):
    set_up_logging("json")
    log.info("class %s", "a\n\x9b")
    report_failure("stopped")
    written = capsys.readouterr().err
    lines = [json.loads(line) for line in written.splitlines()]
    assert [(line["level"], line["message"]) for line in lines] == [("INFO", "class a\n\x9b"), ("ERROR", "stopped")]
    assert written.isascii()
    assert "time" in lines[0]
