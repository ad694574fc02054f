"""Times each repair on a million counts, beside a worker: `python -m tests.repairs.measure`."""

import resource
import subprocess
import tempfile
import threading
import time
import uuid
from contextlib import closing
from pathlib import Path

from streambayes.core.snapshot import Snapshot
from streambayes.core.stored_settings import meta_of
from streambayes.kafka import open_cluster
from streambayes.local import LocalRedis
from streambayes.settings import resolve
from tests.repairs.site import Site
from tests.shared_servers import shared_kafka


def million_counts():
    """Four classes share 250,000 values in ten fields, each with a weight."""
    values = [f"field{n % 10}=value{n}" for n in range(250_000)]
    return Snapshot(
        counts={name: dict.fromkeys(values, 2) for name in "abcd"},
        classes=dict.fromkeys("abcd", 50_000),
        weights=dict.fromkeys(values, "[0.0123456789012345,0.5432109876543210]"),
        meta=meta_of(resolve({})),
    )


def measure(site, noticed, *arguments):
    site.redis.slowlog_reset()
    noticed.clear()
    cpu, start, leased = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime, time.monotonic(), []
    process = site.spawn(*arguments, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        if site.redis.exists(f"{site.prefix}lease"):
            leased.append(time.monotonic())
        time.sleep(0.01)
    assert process.returncode == 0
    seconds, cpu = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - cpu
    time.sleep(5)  # the worker loads again
    longest = max((entry["duration"] for entry in site.redis.slowlog_get(10_000)), default=0) / 1000
    pause = leased[-1] - leased[0] if leased else 0
    notice = f"{noticed[0] - leased[-1]:+.1f} s" if noticed and leased else "-"
    command = " ".join(getattr(each, "name", each) for each in arguments if each != "--yes")
    print(f"| `{command}` | {seconds:.1f} s | {cpu:.1f} s | {pause:.2f} s | {longest:.0f} ms | {notice} |", flush=True)


def main():
    name, noticed = f"measure-{uuid.uuid4().hex[:8]}", []
    with (
        shared_kafka() as kafka,
        LocalRedis("--slowlog-log-slower-than", "1000", "--slowlog-max-len", "10000") as redis,
        closing(Site(redis.url, name, kafka, name)) as site,
        closing(open_cluster(resolve({"bootstrap_servers": kafka}))) as cluster,
        tempfile.TemporaryDirectory() as folder,
    ):
        cluster.create_topic(name, 1)
        site.plant(million_counts())
        site.send({"field0": "value0", "label": "a"})
        worker, path = site.spawn_worker(), Path(folder, "model.json")
        assert any("working on model" in line for line in worker.stderr)

        def listen():
            for line in worker.stderr:
                if "loading the model again" in line:
                    noticed.append(time.monotonic())

        threading.Thread(target=listen, daemon=True).start()
        print("| command | time | CPU | writes wait | longest command | noticed, from the end of the wait |")
        measure(site, noticed, "export", path)
        measure(site, noticed, "forget", "--value", "field7=value7", "--yes")
        measure(site, noticed, "forget", "--field", "field3", "--yes")
        measure(site, noticed, "merge", "a", "b", "--yes")
        measure(site, noticed, "import", path, "--yes")
        measure(site, noticed, "reset", "--keep-counts")
        measure(site, noticed, "reset", "--yes")
        measure(site, noticed, "import", path, "--yes")
        assert worker.poll() is None


if __name__ == "__main__":
    main()
