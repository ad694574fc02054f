"""The faults. Each has ended when its function returns."""

import time
from contextlib import suppress

from redis import RedisError

from tests.chaos.rig import Broken
from tests.servers import command

_PAST_THE_SESSION = 13  # seconds; the worker's session and transaction timeouts are 10
_PAST_THE_REDIS_TIMEOUT = 7


def worker_killed(rig, random):
    rig.workers.pop(random.randrange(len(rig.workers))).kill()
    rig.start_worker()


def worker_frozen(rig, random):
    _freeze(random.choice(rig.workers), _PAST_THE_SESSION)


def worker_leaves(rig, random):
    worker = rig.workers.pop(random.randrange(len(rig.workers)))
    worker.stop()
    if worker._launched.returncode:
        raise Broken(str(worker.failure("did not exit with 0 on SIGTERM")))


def worker_joins(rig, random):
    rig.start_worker()
    rig.await_workers()


def broker_killed(rig, random):
    _crash(_other_broker(rig, random), random)


def broker_frozen(rig, random):
    _freeze(_other_broker(rig, random), _PAST_THE_SESSION)


def coordinator_killed(rig, random):
    _crash(rig.kafka.brokers[rig.transaction_coordinator()], random)


def coordinator_frozen(rig, random):
    _freeze(rig.kafka.brokers[rig.transaction_coordinator()], _PAST_THE_SESSION)


def redis_stalled(rig, random):
    _freeze(rig.redis.primary, _PAST_THE_REDIS_TIMEOUT)


def redis_rolled_back(rig, random):
    command(rig.redis.primary, "SAVE")
    saved = rig.hash("offsets")
    time.sleep(random.uniform(0.5, 2))
    rig.wait("something to lose", lambda: rig.hash("offsets") != saved)
    rig.redis.primary.start()


def redis_rolled_back_idle(rig, random):
    """The run saves a snapshot, feeds the workers and lets them finish first. It sends nothing afterwards."""
    time.sleep(1)
    rig.redis.primary.start()


def redis_failed_over(rig, random):
    successor = rig.redis.replica
    with suppress(RedisError):  # Sentinel cuts off the old primary's clients, this one too
        rig.redis.fail_over()
    rig.wait("the failover", lambda: rig.redis.primary is successor)
    rig.await_replicas()


def redis_flushed(rig, random):
    command(rig.redis.primary, "FLUSHALL", "ASYNC")


_WORKERS = worker_killed, worker_frozen, worker_leaves, worker_joins
_BROKERS = broker_killed, broker_frozen, coordinator_killed, coordinator_frozen
_REDIS = redis_stalled, redis_rolled_back, redis_rolled_back_idle, redis_failed_over, redis_flushed
KINDS = {fault.__name__.replace("_", "-"): fault for fault in (*_WORKERS, *_BROKERS, *_REDIS)}
LOSING_DATA = {"redis-rolled-back", "redis-rolled-back-idle", "redis-flushed"}


def schedule(kinds, count, random):
    """Round after round of all the kinds, shuffled. A join follows each leave."""
    chosen = []
    while len(chosen) < count:
        for kind in random.sample(kinds, len(kinds)):
            if kind != "worker-joins" or "worker-leaves" not in kinds:
                chosen += [kind, "worker-joins"] if kind == "worker-leaves" else [kind]
    return chosen[:count]


def _freeze(process, seconds):
    process.freeze()
    time.sleep(seconds)
    process.thaw()


def _crash(broker, random):
    broker.kill()
    time.sleep(random.uniform(0, 8))
    broker.start()


def _other_broker(rig, random):
    coordinator = rig.transaction_coordinator()
    return random.choice([broker for node, broker in enumerate(rig.kafka.brokers) if node != coordinator])
