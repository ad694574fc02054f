"""kafka-python's round robin fails on members whose topics differ, as they do while a deploy adds one."""

from collections.abc import Sequence
from typing import Any

from kafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor
from kafka.protocol.consumer.metadata import ConsumerProtocolAssignment


class RoundRobin(RoundRobinPartitionAssignor):  # type: ignore[misc]
    @classmethod
    def assign(cls, cluster: Any, members: Sequence[Any]) -> dict[str, Any]:
        turns = sorted(members, key=lambda member: member.group_instance_id or member.member_id)
        shares: dict[str, dict[str, list[int]]] = {member.member_id: {} for member in members}
        for topic in sorted({topic for member in members for topic in member.metadata.topics}):
            for partition in sorted(cluster.partitions_for_topic(topic) or ()):
                member = next(each for each in turns if topic in each.metadata.topics)
                shares[member.member_id].setdefault(topic, []).append(partition)
                turns.remove(member)
                turns.append(member)
        return {name: ConsumerProtocolAssignment(cls.version, list(own.items()), b"") for name, own in shares.items()}
