import math
import time

import numba
import pytest
from numba.extending import overload
from redis import Redis

from streambayes.errors import RedisUnavailable, SettingsError, StreambayesError
from streambayes.kafka.protocol import Partition
from streambayes.local import LocalRedis
from streambayes.store.keys import prefix_of
from streambayes.worker.vitals import Vitals
from tests.operations.scraping import serving
from tests.operations.workers import LESSONS, QUESTION, send, stored, working
from tests.servers import wait_until

SIZE = {"counts": 1, "fields": 1, "classes": 1, "max_counts": 1000}


def test_a_workers_metrics_equal_a_count_by_hand(given):
    # Tests: two first events of a class, which are wrong; "refund", right; "crash", taken for tech.
    wrong = {"text": "crash hard", "label": "billing"}
    send(given, [*LESSONS, wrong, QUESTION, {"text": "never seen"}, b"not JSON"])
    vitals = Vitals()
    with serving(given, vitals) as port, working(given, vitals) as until:
        until(lambda: port.value("model_tested") == 4 and port.by_class("tested") and port.value("records_total") == 7)
        until(lambda: port.value("learn_lag") == 0)
        counters = {"labels": 4, "predictions": 2, "abstentions": 1, "dead_letters": 1, "skipped": 0}
        assert {name: port.value(f"{name}_total", model=given["model"]) for name in counters} == counters
        assert port.value("publish_lag", topic=given["input_topic"][0], partition="0") == 0
        assert (port.value("ready"), port.value("redis_up"), port.get("/ready")) == (1, 1, (200, "ok\n"))
        assert port.value("latency_seconds_count") >= 1

        # Six words and four pairs, and "crash" in both classes.
        assert [port.value(f"model_{name}") for name in ("counts", "fields", "classes")] == [11, 1, 2]
        assert port.value("model_accuracy") == 1 / 4
        assert port.value("model_baseline_accuracy") == 2 / 4
        # Billing against tech: 1/2 * 2/6 against 1/2 * 1/6, then 2/3 * 1/9 against 1/3 * 2/7.
        assert port.value("model_log_loss") == pytest.approx(-(math.log(2 / 3) + math.log(7 / 16)) / 2, abs=1e-5)
        assert port.by_class("recall") == {"billing": 1 / 3, "tech": 0}
        assert port.by_class("precision") == {"billing": 1, "tech": 0}


def test_an_outage_of_redis_shows_while_the_worker_stays_live_and_ready(given):
    vitals = Vitals()
    with LocalRedis() as redis:
        given |= {"redis_url": redis.url}
        send(given, LESSONS)
        with serving(given, vitals) as port, working(given, vitals) as until:
            until(lambda: stored(given, "classes") and port.value("redis_up"))
            redis.kill()
            until(lambda: port.value("redis_up") == 0)
            send(given, [QUESTION])
            until(lambda: port.value("predictions_total") == 1 and port.value("learn_lag"))
            assert (port.get("/live")[0], port.get("/ready")[0]) == (200, 200)

            redis.start()
            until(lambda: stored(given, "classes") == {"billing": 2, "tech": 1}, despite=RedisUnavailable)
            until(lambda: port.value("redis_up") == 1 and port.value("learn_lag") == 0)
            assert port.value("recoveries_total") >= 1


def test_a_worker_waiting_for_a_server_is_live_but_not_ready(given, dead_address):
    given |= {"redis_url": f"redis://:hunter2@{dead_address}"}
    vitals = Vitals(stepped_at=time.monotonic() - 1000)
    with serving(given, vitals) as port, working(given, vitals) as until:
        until(lambda: vitals.waiting_for)
        status, reason = port.get("/ready")
        assert (port.get("/live")[0], status) == (200, 503)
        assert f"Redis at {dead_address} is unavailable" in reason
        assert "hunter2" not in reason
        assert (port.value("ready"), port.value("model_counts")) == (0, None)


@pytest.mark.parametrize(
    ("seconds", "kafka", "status"), [(30, {}, 200), (200, {}, 503), (200, {"transaction.timeout.ms": 60000}, 200)]
)
def test_a_loop_is_stuck_once_it_takes_longer_than_its_calls_may(seconds, kafka, status):
    with serving({"kafka": kafka}, Vitals(stepped_at=time.monotonic() - seconds, is_working=True)) as port:
        assert (port.get("/live")[0], port.get("/ready")[0]) == (status, status)


def test_compiling_is_not_being_stuck():
    def probe(): ...

    @overload(probe)
    def while_compiling():
        statuses.append(port.get("/live")[0])
        return lambda: None

    with serving({}, Vitals(stepped_at=time.monotonic() - 1000)) as port:
        statuses = [port.get("/live")[0]]
        numba.njit(lambda: probe())()
        statuses.append(port.get("/live")[0])
    assert statuses[0] == 503
    assert set(statuses[1:]) == {200}
    assert len(statuses) > 2


def test_a_worker_that_is_not_at_work_exports_no_lag():
    vitals = Vitals(is_working=True, lags={Partition("events", 2): (7, 5)})
    with serving({}, vitals) as port:
        assert (port.value("learn_lag", partition="2"), port.value("publish_lag", partition="2")) == (7, 5)
        vitals.is_working = False
        assert port.samples("learn_lag") == []


def test_only_the_commonest_classes_get_series_and_their_names_stay_text(redis_url, name):
    odd = 'a"}\\ %0Ab'
    cells = {f"c{row}=c{column}": 1 for row in range(150) for column in range(row // 2 + 90)} | {f"{odd}={odd}": 999}
    with Redis.from_url(redis_url) as client:
        client.hset(prefix_of(name) + "confusion", mapping=cells)
    vitals = Vitals(has_redis=True, size=SIZE, totals={"tested": 1})
    with serving({"redis_url": redis_url, "model": name}, vitals) as port:
        tested = wait_until(lambda: port.by_class("tested"))
    assert len(tested) == 100
    assert (tested['a"}\\ \nb'], tested["c149"], tested.get("c0")) == (999, 164, None)


@pytest.mark.parametrize("address", ["0", ":0"])
def test_a_bare_port_listens_on_loopback(address):
    with serving({"metrics_address": address}, Vitals()) as port:
        assert port.address[0] == "127.0.0.1"
        assert port.get("/other")[0] == 404


def test_a_taken_port_is_named():
    with serving({}, Vitals()) as port:
        second = serving({"metrics_address": str(port.address[1])}, Vitals())
        with pytest.raises(StreambayesError, match=f"{port.address[1]}: another process has that port"), second:
            pass


@pytest.mark.parametrize("address", ["localhost", "70000", "http://localhost:9100/", "-1"])
def test_a_bad_address_is_a_settings_error(address):
    with pytest.raises(SettingsError, match="metrics_address"), serving({"metrics_address": address}, Vitals()):
        pass
