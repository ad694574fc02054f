"""The page's classify endpoint, one request after another on one connection."""

import re
import time
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection

import msgspec
import numpy as np

from benchmarks.speed.crew import Crew, new_crew
from benchmarks.speed.processes import STREAMBAYES, launched, wait_for
from benchmarks.speed.servers import Servers
from benchmarks.speed.streams import Workload
from benchmarks.speed.table import Table
from streambayes.errors import StreambayesError

_REQUESTS = 300


def classify(servers: Servers, workloads: list[Workload], events: int, cap: float) -> Table:
    table = Table("The page's classify endpoint")
    for workload in workloads:
        values = list(workload.values(events))
        questions = [msgspec.json.encode(event) for event, _ in workload.examples(_REQUESTS)]
        with new_crew(servers, "confluent-kafka") as crew, crew.working():
            for size in events // 100, events:
                crew.feed(values[crew.sent : size])
                row = {"workload": str(workload), "counts": servers.counts(crew.model)}
                table.add(row | _asked(crew, questions, cap))
    return table


def _asked(crew: Crew, questions: list[bytes], cap: float) -> dict[str, float]:
    command = [*STREAMBAYES, "ui", "--port", "0", "--redis-url", crew.servers.redis_url, "--model", crew.model]
    launch = time.perf_counter()
    with launched("The page", command, "http://") as page:
        page.wait_until_ready()
        with closing(HTTPConnection(re.findall(r"http://([\d.:]+)/", page.log.read_text())[0], timeout=120)) as http:

            def is_answered(event: bytes) -> bool:
                http.request("POST", "/api/classify", event, {"Content-Type": "application/json"})
                reply = http.getresponse()
                return b'"probabilities"' in reply.read() and reply.status == HTTPStatus.OK

            wait_for("the page's first answer", lambda: is_answered(questions[0]), [page])
            moments = [time.perf_counter()]
            for event in questions:
                if not is_answered(event):
                    raise StreambayesError("the page refused an event")
                moments.append(time.perf_counter())
                if moments[-1] - moments[0] > cap:
                    break
    median, tail = np.percentile(1000 * np.diff(moments), [50, 99]).tolist()
    return {"start to first answer, s": moments[0] - launch, "median, ms": median, "99th percentile, ms": tail}
