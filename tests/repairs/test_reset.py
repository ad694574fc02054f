from contextlib import closing

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import AdminClient

from streambayes.core.snapshot import Snapshot
from streambayes.errors import Gap
from streambayes.store import Writer
from streambayes.worker.positions import Mark
from tests.kafka.topics import eventually

X, Y = {"a": "v", "label": "x"}, {"a": "w", "label": "y"}


def question(number):
    return {"id": number, "a": "v"}


@pytest.fixture
def admin(kafka):
    return AdminClient({"bootstrap.servers": kafka})


@pytest.fixture
def trained(live):
    live.send(X, Y, question(1))
    live.work(alpha=0.5)
    return live


def expire_offsets(admin, site):
    [answer] = admin.delete_consumer_groups([f"streambayes-{site.model}"]).values()
    answer.result()


def expire_records(admin, site, before):
    [answer] = admin.delete_records([TopicPartition(site.topic, 0, before)]).values()
    answer.result()


@pytest.mark.parametrize("are_offsets_expired", [False, True])
@pytest.mark.parametrize(
    ("flags", "classes"),
    [([], {"x": 2, "y": 2}), (["--from-now"], {"y": 1}), (["--keep-counts"], {"x": 2, "z": 1, "y": 1})],
)
def test_each_mode_learns_its_share_and_predicts_every_event_once(trained, admin, flags, classes, are_offsets_expired):
    trained.command("merge", "y", "z")
    trained.send(X, question(2))
    if are_offsets_expired:
        expire_offsets(admin, trained)
    trained.command("reset", *flags, "--yes")  # the topic is not named
    trained.send(Y, question(3))
    trained.work()
    assert (trained.classes(), trained.predicted_ids()) == (classes, [1, 2, 3])
    assert (trained.hash("meta")["alpha"], len(trained.hash("repairs"))) == ("0.5", 2)


def test_records_lost_to_retention_are_named_and_accepted(trained, admin):
    trained.send(X, X, Y, question(2))
    expire_records(admin, trained, 5)
    with pytest.raises(Gap, match="lacks offsets 3 to 4"):
        trained.work()
    assert "offsets 0 to 4 cannot be learned again" in trained.command("reset", status=2).stderr
    assert "offsets 3 to 4 are gone" in trained.command("reset", "--keep-counts").stderr
    trained.work()
    assert (trained.classes(), trained.predicted_ids()) == ({"x": 1, "y": 2}, [1, 2])


def test_a_wiped_redis_goes_on_with_what_kafka_still_holds(trained, admin):
    expire_records(admin, trained, 1)
    trained.redis.flushall()
    assert "--input-topic" in trained.command("reset", "--keep-counts", status=1).stderr
    trained.command("reset", "--keep-counts", "--input-topic", trained.topic)
    trained.send(question(2))
    trained.work()
    assert (trained.classes(), trained.predicted_ids()) == ({"y": 1}, [1, 2])
    assert trained.hash("meta")["alpha"] == "0.5"


def test_a_recreated_topic_is_learned_from_its_start(trained, admin, create_topic):
    admin.delete_topics([trained.topic])[trained.topic].result()
    eventually(lambda: trained.topic not in admin.list_topics().topics)
    create_topic(trained.topic)
    trained.send(question(2), X, X, X)
    with pytest.raises(Gap, match="created again"):
        trained.work()
    trained.command("reset", "--keep-counts")
    trained.work()
    assert (trained.classes(), trained.predicted_ids()) == ({"x": 4, "y": 1}, [1, 2])


def test_partitions_that_a_recreated_topic_lacks_are_forgotten(trained):
    with closing(Writer(trained.url, trained.model)) as writer:
        writer.load()
        name = f"{trained.topic}:1"
        writer.write(Snapshot(offsets={name: "9"}, partitions={name: str(Mark(topic_id="earlier", origin=0))}))
    trained.command("reset", "--keep-counts")
    assert list(trained.hash("offsets")) == list(trained.hash("partitions")) == [f"{trained.topic}:0"]


def test_a_truncated_topic_is_followed_from_its_new_end(trained, kafka):
    """An unclean leader election leaves both positions past the end. Here they are moved there instead."""
    from kafka import KafkaConsumer, OffsetAndMetadata
    from kafka import TopicPartition as Partition

    name = f"{trained.topic}:0"
    with closing(KafkaConsumer(bootstrap_servers=kafka, group_id=f"streambayes-{trained.model}")) as consumer:
        note = Mark.parse(trained.hash("partitions")[name])
        consumer.commit({Partition(trained.topic, 0): OffsetAndMetadata(5, str(note), -1)})
    with closing(Writer(trained.url, trained.model)) as writer:
        writer.load()
        writer.write(Snapshot(offsets={name: "5"}))
    assert "cut back from offset 5 to 3" in trained.command("reset", "--keep-counts").stderr
    trained.send(question(2), X, question(3))
    trained.work()
    assert (trained.classes(), trained.predicted_ids()) == ({"x": 2, "y": 1}, [1, 2, 3])


def test_a_model_that_never_existed_is_not_made(live):
    assert "has no model" in live.command("reset", "--yes", "--input-topic", live.topic, status=1).stderr
    assert not live.everything()


def test_an_older_export_republishes_nothing_though_the_group_has_no_offsets(trained, admin, tmp_path):
    trained.command("export", tmp_path / "model.json")
    trained.send(X, question(2))
    trained.work()
    expire_offsets(admin, trained)
    trained.command("import", tmp_path / "model.json", "--yes")
    trained.send(question(3))
    trained.work()
    assert (trained.classes(), trained.predicted_ids()) == ({"x": 2, "y": 1}, [1, 2, 3])
