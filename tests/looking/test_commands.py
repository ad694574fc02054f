import json
import os
import subprocess
from contextlib import closing
from itertools import islice

import pytest
from click.testing import CliRunner

from streambayes.cli import main
from streambayes.cli.looking.redis_cli import RedisCli
from streambayes.demo.tickets import tickets
from streambayes.local import LocalRedis
from streambayes.local.programs import find_program
from streambayes.store import Reader, Writer
from tests.looking.models import TICKETS, snapshot_of
from tests.servers import redis_sentinel

ODD = "[red]it's\x1b[2J $HOME #1\u202e"


def store(url, name, events, **given):
    with closing(Writer(url, name)) as writer:
        writer.write(snapshot_of(events, **given))


def run(url, *arguments, stdin=None):
    environment = {"STREAMBAYES_REDIS_URL": url, "COLUMNS": "80"}
    return CliRunner().invoke(main, arguments, input=stdin, env=environment, catch_exceptions=False)


@pytest.fixture
def on(redis_url, name):
    """`on(events)` stores a model, and returns a function that runs commands on it."""

    def prepare(events, **given):
        store(redis_url, name, events, **given)
        return lambda *arguments, stdin=None: run(redis_url, *arguments, "--model", name, stdin=stdin)

    return prepare


def pasted(line):
    path = f"{find_program('redis-server').parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.check_output(["bash", "-c", line], env={"PATH": path}, text=True).split()


def rows(result):
    assert result.exit_code == 0, result.output
    return [" ".join(line.split()) for line in result.stdout.splitlines()]


def test_inspect_shows_classes_fields_quality_and_settings(on):
    shown = rows(on(TICKETS, alpha=0.5, fields={"ignore": ["time"]})("inspect"))
    expected = {"billing 2 66.7% - 0.0%", "channel categories 2 0.25", "alpha = 0.5", 'fields.ignore = ["time"]'}
    assert expected <= set(shown)
    assert any(row.startswith("Accuracy 0.0% on 3 labels") for row in shown)


def test_inspect_gives_scripts_json(on, name):
    report = json.loads(on(TICKETS)("inspect", "--value", "Chat", "--json").stdout)
    assert (report["events"], report["counts"], report["settings"]["alpha"]) == (3, 13, 1.0)
    assert [each["counts"] for each in report["values"]] == [{"billing": 1, "tech": 1}]
    assert {"name": name, "classes": 2, "events": 3} in report["models"]
    assert report["memory_bytes"] > 0


def test_many_long_class_names_fit_in_80_columns(on):
    events = [{"text": f"word{n % 77} and more", "label": f"{'long_' * 10}{n % 77}"} for n in range(770)]
    command = on(events)
    for arguments in ["inspect"], ["inspect", "--value", "more"], ["inspect", "--field", "text"], ["explain", "word5"]:
        lines = command(*arguments).stdout.splitlines()
        assert max(len(line) for line in lines if "redis-cli" not in line) <= 80
    assert "and 57 more: --top 77 shows all" in rows(command("inspect"))


def test_a_class_is_found_in_any_case_and_a_misspelling_gets_a_hint(on):
    command = on(list(islice(tickets(), 500)))
    assert any(row.startswith("text refund ") for row in rows(command("inspect", "--class", "BILLING")))
    missed = command("inspect", "--class", "biling")
    assert (missed.exit_code, missed.stderr) == (1, "Error: the model has no class 'biling'; did you mean billing?\n")


@pytest.mark.parametrize(
    "arguments",
    [
        ["inspect"],
        ["inspect", "--class", ODD],
        ["inspect", "--field", ODD],
        ["inspect", "--value", ODD],
        ["inspect", "--search", "red"],
        ["inspect", "--json"],
        ["explain", json.dumps({ODD: ODD})],
        ["explain", json.dumps({ODD: ODD}), "--json"],
    ],
)
def test_escapes_and_markup_show_as_text(on, arguments):
    shown = on([{ODD: ODD, "label": ODD}, {ODD: "b", "label": "b"}] * 20, fields={"category": ["*"]})(*arguments).stdout
    assert "[red]" in shown
    assert not {"\x1b", "\u202e"} & set(shown)


@pytest.mark.parametrize("label", ["it's $HOME = {a}", ODD])
def test_the_redis_cli_command_shows_the_same_counts(on, label):
    command = on([{"tag": "a'b*", "label": label}] * 3)
    [line] = json.loads(command("inspect", "--class", label, "--json").stdout)["redis_cli"]
    assert pasted(line) == ["3"]


def test_under_sentinel_the_redis_cli_command_names_the_primary():
    with redis_sentinel() as servers:
        url = f"redis+sentinel://127.0.0.1:{servers.sentinel.port}/{servers.service}/1"
        store(url, "default", TICKETS[:2])
        [line] = json.loads(run(url, "inspect", "--json").stdout)["redis_cli"]
        assert pasted(line) == ["billing", "2"]


@pytest.mark.parametrize(
    ("url", "flags"),
    [
        ("redis://localhost:6379/0", ""),
        ("redis://:secret@db:7000/2", "-h db -p 7000 -n 2 --askpass "),
        ("rediss://me:secret@db?ssl_ca_certs=/a%20b.pem", "-h db --tls --cacert '/a b.pem' --user me --askpass "),
        ("redis+cluster://secret@db", "-h db -c "),
        ("unix:///run/redis.sock?db=3&password=secret", "-s /run/redis.sock -n 3 --askpass "),
    ],
)
def test_the_redis_cli_command_reaches_the_same_server_without_the_password(url, flags):
    assert RedisCli(Reader(url, "m")).classes() == f"redis-cli {flags}HGETALL 'streambayes:{{m}}:classes'"


def test_a_read_only_user_can_list_inspect_and_explain():
    reader = ["--user", "viewer", "on", ">secret", "~streambayes:*", "+@read", "+@connection", "-memory"]
    with LocalRedis(*reader) as redis:
        store(redis.url, "tickets", TICKETS)
        url = redis.url.replace("//", "//viewer:secret@")
        assert "tickets 2 3" in rows(run(url, "inspect"))
        shown = rows(run(url, "inspect", "--model", "tickets"))
        assert "3 events, 2 classes, 13 counts" in shown
        assert "secret" not in " ".join(shown)
        assert rows(run(url, "explain", "refund", "--model", "tickets"))[0].startswith("billing 81.4%")


@pytest.mark.parametrize("arguments", [["inspect"], ["explain", "{}"]])
def test_a_missing_model_is_named(redis_url, name, arguments):
    result = run(redis_url, *arguments, "--model", name)
    assert result.exit_code == 1
    assert f"has no model '{name}'" in result.stderr


def test_explain_shows_a_sum(on):
    shown = rows(on(TICKETS)("explain", '{"text": "refund now", "channel": "chat"}'))
    starts = "text refund 2 0 +0.780", "channel chat 1 1 -0.288", "prior +0.693", "total +1.186", "text=now and 1 pair"
    assert all(any(row.startswith(start) for row in shown) for start in starts)


def test_plain_text_and_stdin_equal_json(on):
    command = on([{"data": ticket} for ticket in TICKETS], fields={"root": "data"})
    expected = command("explain", '{"data": {"text": "[urgent] app crash"}}', "--json").stdout
    assert json.loads(expected)["winner"] == "tech"
    assert command("explain", "[urgent] app crash", "--json").stdout == expected
    assert command("explain", "-", "--json", stdin="[urgent] app crash\n").stdout == expected


def test_plain_text_needs_exactly_one_text_field(on):
    result = on([{"subject": "a b", "body": "c d", "label": "x"}])("explain", "hello there")
    assert result.exit_code == 2
    assert """2 text fields, so give the event as a JSON object, such as '{"body":"...",""" in result.stderr


def test_an_export_gives_what_redis_gives(on, tmp_path):
    command, path = on(list(islice(tickets(), 200))), str(tmp_path / "model.json")
    assert command("export", path).exit_code == 0
    for arguments, keys in (["inspect"], ["classes", "fields", "quality"]), (["explain", "late parcel"], ["values"]):
        stored, exported = (
            json.loads(command(*arguments, "--json", *more).stdout) for more in ([], ["--from-export", path])
        )
        assert [stored[key] for key in keys] == [exported[key] for key in keys]
