"""The roles in docs/redis.md have all that they need, and those that write have nothing else."""

import re
from contextlib import closing

import pytest
from click.testing import CliRunner

from streambayes.cli import main
from streambayes.core.snapshot import Snapshot
from streambayes.errors import Stale, StreambayesError
from streambayes.local import LocalRedis
from streambayes.store import Reader, Writer, erase_changes, keys, repair
from tests.operations.workers import LESSONS, QUESTION, ROOT, flags, send, stored, work_until_idle
from tests.servers import command, redis_cluster

PAGE = (ROOT / "docs/redis.md").read_text()


def listed(row):
    [line] = [line for line in PAGE.splitlines() if line.startswith("|") and f"| {row} |" in line]
    return set(re.findall(r"\+[a-z|]+", line.replace("\\|", "|")))


READER, WORKER = listed("reader"), listed("worker")
REPAIR = WORKER | listed("repair")


@pytest.fixture(scope="module")
def redis():
    with LocalRedis() as server:
        yield server


def url_with(server, model, commands):
    pattern = f"~{keys.prefix_of(model)}*"
    command(server, "ACL", "SETUSER", "user", "reset", "on", ">secret", pattern, *commands)
    command(server, "SCRIPT", "FLUSH")
    return server.url.replace("//", "//user:secret@")


def write_in_every_way(url, model):
    """A change of several pieces, one from a copy that is behind, one that deletes, and one that is refused."""
    with closing(Writer(url, model)) as one, closing(Writer(url, model)) as other:
        one.load()
        one.write(Snapshot(counts={"a": {f"f={n}": 1 for n in range(10_001)}}, offsets={"t:0": "1"}))
        other.load()
        one.write(Snapshot(counts={"a": {"f=0": -1}}))
        other.write(Snapshot(offsets={"t:0": "2"}), Snapshot(offsets={"t:0": "1"}))
        with pytest.raises(StreambayesError) as refused:
            one.write(Snapshot(offsets={"t:0": "2"}), Snapshot(offsets={"t:0": "1"}))
        if not isinstance(refused.value, Stale):
            raise refused.value


def repair_in_every_way(url, model):
    with closing(Writer(url, model)) as writer:
        writer.models()
        repair(writer, "nothing", lambda before: before)
        erase_changes(writer)


def run(given, *words):
    result = CliRunner().invoke(main, [*words, *flags(given)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_each_role_can_run_its_commands(given, redis, tmp_path):
    def as_role(commands):
        return given | {"redis_url": url_with(redis, given["model"], commands)}

    send(given, [*LESSONS, QUESTION | {"id": "late"}, {"id": "late", "label": "tech"}])
    work_until_idle(as_role(WORKER) | {"remember": "1h"})
    reader, export = as_role(READER), str(tmp_path / "model.json")
    assert stored(reader, "classes") == {"billing": 2, "tech": 2}
    for words in ["inspect"], ["explain", "refund"], ["status"], ["export", export]:
        run(reader, *words)
    assert (
        "denied permission" in CliRunner().invoke(main, ["forget", "--class", "tech", "--yes", *flags(reader)]).stderr
    )

    repairer = as_role(REPAIR)
    for words in ["forget", "--value", "text=refund"], ["merge", "tech", "billing"], ["reset"], ["import", export]:
        run(repairer, *words, "--yes")
    assert stored(repairer, "classes") == {"billing": 2, "tech": 2}


@pytest.mark.parametrize(
    ("work", "granted", "needed"),
    [(write_in_every_way, WORKER, WORKER), (repair_in_every_way, REPAIR, REPAIR - WORKER)],
)
def test_a_writer_needs_each_of_its_commands(redis, name, work, granted, needed):
    work(url_with(redis, name, granted), name)
    for number, missing in enumerate(sorted(needed)):
        model = f"{name}-{number}"
        with pytest.raises(StreambayesError, match="denied permission"):
            work(url_with(redis, model, granted - {missing}), model)
            pytest.fail(f"{missing} is not needed")


def test_a_cluster_needs_only_what_is_listed_for_it(name):
    with redis_cluster(shards=1) as [node]:
        url = url_with(node, name, REPAIR | listed("In a cluster")).replace("redis:", "redis+cluster:")
        write_in_every_way(url, name)
        repair_in_every_way(url, name)
        with closing(Reader(url, name)) as reader:
            assert len(reader.load().counts["a"]) == 10_000


def test_every_key_is_documented():
    coordination = [text for name, text in vars(keys).items() if name.isupper() and name != "META_PATTERN"]
    assert [key for key in [*Snapshot().hashes(), "class:", *coordination] if f"| `{key}" not in PAGE] == []
