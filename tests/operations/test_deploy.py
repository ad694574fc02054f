"""The files in deploy/ and the operations page agree with the worker, and with each other."""

import json
import re
import subprocess
import sys
import tomllib
from collections import Counter

import pytest
import yaml

from streambayes.kafka.protocol import Partition
from streambayes.settings import resolve
from streambayes.worker.vitals import Vitals
from tests.operations.scraping import serving
from tests.operations.workers import ROOT

PAGE = (ROOT / "docs/operations.md").read_text()
KERNELS_NOT_COMPILED = """
import gc, numba, streambayes.worker.loop, streambayes.warm_up
streambayes.warm_up.warm_up()
jitted = [each for each in gc.get_objects() if isinstance(each, numba.core.dispatcher.Dispatcher)]
kernels = [each for each in jitted if each.stats.cache_path]
print(len(kernels), *(each.__name__ for each in kernels if not each.signatures))
"""


def read(path):
    return yaml.safe_load((ROOT / path).read_text())


RULES = read("deploy/prometheus/alerts.yml")["groups"][0]["rules"]
ALERTS = {rule["alert"] for rule in RULES if "alert" in rule}


@pytest.fixture(scope="module")
def port():
    size = {"counts": 1, "fields": 1, "classes": 1, "max_counts": 1000}
    totals = {"tested": 1, "loss_tested": 1}
    vitals = Vitals(is_working=True, lags={Partition("events", 0): (0, 0)}, size=size, totals=totals)
    with serving({}, vitals) as port:
        port.server.classes.sums = {"billing": Counter(tested=1, predicted=1)}
        yield port


@pytest.fixture(scope="module")
def exported(port):
    return {sample.name for family in port.families() for sample in family.samples}


def test_the_rules_and_the_dashboard_name_only_metrics_that_are_exported(exported):
    panels = json.loads((ROOT / "deploy/grafana/dashboard.json").read_text())["panels"]
    queries = [each["expr"] for each in [*RULES, *(target for panel in panels for target in panel["targets"])]]
    known = exported | {rule["record"] for rule in RULES if "record" in rule}
    for query in queries:
        names = set(re.findall(r"[\w:]*streambayes_[\w:]+", query))
        assert names
        assert names <= known


def test_the_page_lists_the_metrics_that_are_exported(exported):
    listed = set(re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (`[a-z].*?) \|", PAGE, re.MULTILINE))))
    ours = {name.removeprefix("streambayes_") for name in exported if name.startswith("streambayes_")}
    assert {re.sub("_(bucket|count|sum|created)$", "", name) for name in ours} - listed == set()


def test_each_alert_has_a_remedy_and_a_rule_test():
    assert set(re.findall(r"^\| `(Streambayes\w+)` \| .+ \| .+ \|$", PAGE, re.MULTILINE)) == ALERTS
    tests = read("deploy/prometheus/alerts.test.yml")["tests"]
    assert {each["alertname"] for test in tests for each in test["alert_rule_test"]} == ALERTS


def test_the_manifests_probe_and_scale_the_worker_that_they_configure(port):
    settings = resolve(tomllib.loads((ROOT / "deploy/kubernetes/base/streambayes.toml").read_text()))
    [worker] = read("deploy/kubernetes/base/deployment.yaml")["spec"]["template"]["spec"]["containers"]
    assert settings.metrics_address == f"0.0.0.0:{worker['ports'][0]['containerPort']}"
    for probe in "startupProbe", "livenessProbe", "readinessProbe":
        assert port.get(worker[probe]["httpGet"]["path"])[0] == 200
    triggers = [
        each["metadata"] for each in read("deploy/kubernetes/autoscaling/scaled-object.yaml")["spec"]["triggers"]
    ]
    assert [(each["consumerGroup"], each["topic"]) for each in triggers] == [(settings.group, *settings.topics)]


def test_the_compose_file_checks_the_address_that_the_worker_serves():
    worker = read("docker-compose.yml")["services"]["worker"]
    assert f"//{worker['environment']['STREAMBAYES_METRICS_ADDRESS']}/ready" in worker["healthcheck"]["test"][-1]


def test_the_images_warm_up_compiles_every_kernel():
    assert "RUN python -m streambayes.warm_up" in (ROOT / "deploy/Dockerfile").read_text()
    count, *left_out = subprocess.check_output([sys.executable, "-c", KERNELS_NOT_COMPILED], text=True).split()
    assert int(count) > 0
    assert left_out == []
