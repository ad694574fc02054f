"""One model with its servers, driven as a user would."""

import json
import subprocess
import sys
from collections import Counter
from contextlib import closing, contextmanager

import redis
from click.testing import CliRunner

from streambayes.cli import main
from streambayes.core import history
from streambayes.core.absorbing import load
from streambayes.core.classifier import Batch, Classifier
from streambayes.core.draining import drain
from streambayes.core.stored_settings import meta_of, settings_for
from streambayes.kafka import open_cluster, open_stream
from streambayes.settings import resolve
from streambayes.store import Writer, repair
from streambayes.worker.loop import Worker
from streambayes.worker.vitals import Vitals
from tests.kafka import topics

QUICK = {"heartbeat.interval.ms": 100, "fetch.max.wait.ms": 20}


class Site:
    def __init__(self, url, model, servers="127.0.0.1:1", topic=None):
        self.url, self.model, self.servers, self.topic = url, model, servers, topic
        self.output, self.prefix = f"{model}-out", f"streambayes:{{{model}}}:"
        self.redis = redis.Redis.from_url(url, decode_responses=True)
        self._processes, self._offset = [], 0

    @property
    def flags(self):
        return ["--redis-url", self.url, "--model", self.model, "--bootstrap-servers", self.servers]

    def command(self, *arguments, status=0, stdin=None):
        result = CliRunner().invoke(main, [*map(str, arguments), *self.flags], input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def spawn(self, *arguments, **options):
        command = [sys.executable, "-m", "streambayes", *map(str, arguments), *self.flags]
        self._processes.append(subprocess.Popen(command, **{"stderr": subprocess.PIPE, "text": True} | options))
        return self._processes[-1]

    def spawn_worker(self):
        quick = [f"--kafka={name}={value}" for name, value in QUICK.items()]
        return self.spawn("run", "--input-topic", self.topic, "--output-topic", self.output, *quick)

    def hash(self, key):
        return self.redis.hgetall(self.prefix + key)

    def classes(self):
        return {name: int(count) for name, count in self.hash("classes").items()}

    def counts(self):
        keys = self.redis.scan_iter(f"{self.prefix}class:*", count=10_000)
        names = [key.removeprefix(f"{self.prefix}class:") for key in keys]
        return {name: {value: int(n) for value, n in self.hash(f"class:{name}").items()} for name in names}

    def everything(self):
        """Every byte under the model's keys, the change stream included."""
        with redis.Redis.from_url(self.url) as client:
            read = {b"hash": client.hgetall, b"stream": client.xrange}
            return {key: read[client.type(key)](key) for key in client.scan_iter(f"{self.prefix}*", count=10_000)}

    def snapshot(self):
        with closing(Writer(self.url, self.model)) as writer:
            return writer.load(everything=True)

    def plant(self, snapshot):
        with closing(Writer(self.url, self.model)) as writer:
            repair(writer, "planted", lambda _: snapshot)

    def teach(self, *events, **given):
        """Does to Redis what a worker would with these events, and returns the predictions."""
        with closing(Writer(self.url, self.model)) as writer:
            before = writer.load()
            settings = settings_for(given, before)
            classifier = Classifier(settings, load(settings, before), writer.recall)
            offsets = range(self._offset, self._offset + len(events))
            self._offset += len(events)
            values = [json.dumps(event).encode() for event in events]
            outcome = classifier.process(Batch("events", 0, offsets, values, [1000] * len(events)))
            assert not outcome.refused
            change = drain(classifier.model)
            classifier.tally.drain_into(change)
            change.remembered = classifier.memory.drain()[0] if classifier.memory else {}
            change.history = history.entries(Counter(before.totals) + Counter(change.totals), 2 * self._offset)
            change.meta = {} if before.meta else meta_of(settings)
            writer.write(change)
            return outcome.predictions

    def send(self, *events, **options):
        topics.write(self.servers, self.topic, [json.dumps(event).encode() for event in events], **options)

    @contextmanager
    def worker(self, **more):
        given = {"redis_url": self.url, "model": self.model, "bootstrap_servers": self.servers, "kafka": QUICK}
        given |= {"input_topic": [self.topic], "output_topic": self.output} | more
        settings = resolve(given)
        parts = open_cluster(settings), open_stream(settings), Writer(self.url, self.model), Vitals()
        with closing(Worker(given, *parts)) as worker:
            yield worker

    def work(self, **more):
        """As `streambayes run --until-idle`, in this process."""
        with self.worker(**more) as worker:
            topics.eventually(lambda: worker.step(until_idle=True))

    def predictions(self, partitions=1):
        return [json.loads(message.value()) for message in topics.read(self.servers, self.output, partitions)]

    def predicted_ids(self):
        return [prediction["id"] for prediction in self.predictions()]

    def close(self):
        for process in self._processes:
            process.kill()
            process.communicate()
        self.redis.close()
