"""A worker's monitoring port, as Prometheus and Kubernetes see it."""

from contextlib import contextmanager
from http.client import HTTPConnection

from prometheus_client.parser import text_string_to_metric_families

from streambayes.monitoring import serve
from streambayes.settings import resolve


class Port:
    def __init__(self, server):
        self.server, self.address = server, server.server_address[:2]

    def get(self, path):
        connection = HTTPConnection(*self.address, timeout=30)
        connection.request("GET", path)
        with connection.getresponse() as response:
            return response.status, response.read().decode()

    def families(self):
        return list(text_string_to_metric_families(self.get("/metrics")[1]))

    def samples(self, name):
        return [each for family in self.families() for each in family.samples if each.name == f"streambayes_{name}"]

    def value(self, name, **labels):
        return next((each.value for each in self.samples(name) if labels.items() <= each.labels.items()), None)

    def by_class(self, name):
        return {each.labels["class"]: each.value for each in self.samples(f"model_class_{name}")}


@contextmanager
def serving(given, vitals):
    with serve(resolve({"metrics_address": "0"} | given), vitals) as server:
        try:
            yield Port(server)
        finally:
            server.shutdown()
