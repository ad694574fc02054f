"""Generated support tickets. They share words across queues and a few are misfiled, so no model gets them all."""

import random
from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

_MISFILED = 0.02
_VAGUE = 0.15
_RAMBLING = 0.1  # the share that go on to a second matter


class Queue(NamedTuple):
    share: int
    channels: str
    subjects: str
    complaints: str


_QUEUES = {
    "billing": Queue(
        35,
        "email|email|email|phone|chat",
        "invoice|payment|subscription|card",
        "I was charged twice for the {}|the {} shows the wrong amount|please refund the {}"
        "|I want a refund for the {}|you charged me for a cancelled {}|why did my {} go up"
        "|the VAT on this {} is too high|my bank declined the {}|cancel the {} and send my money back",
    ),
    "tech": Queue(
        30,
        "chat|chat|chat|email|phone",
        "app|dashboard|export|upload",
        "the {} crashes on start|the {} crashes with an error|I get an error in the {}"
        "|the {} is very slow today|the {} freezes and times out"
        "|a blank screen instead of the {}|found a bug in the {}|the {} will not load",
    ),
    "shipping": Queue(
        20,
        "phone|phone|email|email|chat",
        "parcel|order|delivery|package",
        "my {} has not arrived|the courier lost the {}|the {} came damaged|tracking for the {} is stuck"
        "|the {} went to the wrong address|the {} is a week late|when will you ship my {}",
    ),
    "account": Queue(
        15,
        "chat|email|phone",
        "password|login|profile|username",
        "I forgot my {}|how do I reset the {}|I am locked out and need a new {}|someone else changed my {}"
        "|cannot sign in with my {}|please delete my {}|the link to confirm my {} expired",
    ),
}
_ANY_COMPLAINT = (
    "I have a question about my {}|something went wrong with the {}|I was hoping to get an update on the {}"
)
_ANY_SUBJECT = "account|service|new plan"
_OPENINGS = ["", "", "", "Hi, ", "Hello, ", "Urgent: ", "Good morning, ", "Sorry, but "]
_CLOSINGS = ["", "", "", ". Thanks", ". Can you help?", " again", " since Monday", ". Please call me", ". I am stuck"]

QUESTIONS = [
    {"id": "q1", "text": "You charged my card twice", "channel": "email"},
    {"id": "q2", "text": "The app crashes when I upload", "channel": "chat"},
    {"id": "q3", "text": "Where is my parcel?", "channel": "phone"},
    {"id": "q4", "text": "Locked out, forgot my password", "channel": "chat"},
    {"id": "q5", "text": "Refund the damaged order", "channel": "email"},
    {"id": "q6", "text": "Bonjour tout le monde"},
]


def tickets(seed: int = 0) -> Iterator[dict[str, Any]]:
    """Without end, and the same for the same seed."""
    chance, names = random.Random(seed), list(_QUEUES)

    def pick(choices: str) -> str:
        return chance.choice(choices.split("|"))

    def matter(queue: Queue) -> str:
        complaint = pick(_ANY_COMPLAINT if chance.random() < _VAGUE else queue.complaints)
        return complaint.format(pick(queue.subjects if chance.random() > _VAGUE else _ANY_SUBJECT))

    for number in count(1):
        [name] = chance.choices(names, [each.share for each in _QUEUES.values()])
        queue, other = _QUEUES[name], chance.choice(names)
        text = matter(queue)
        if chance.random() < _RAMBLING:
            text += f", and {matter(_QUEUES[other])}"
        text = chance.choice(_OPENINGS) + text + chance.choice(_CLOSINGS)
        yield {
            "id": f"t{seed}-{number}",
            "text": text[0].upper() + text[1:],
            "channel": pick(queue.channels),
            "label": other if chance.random() < _MISFILED else name,
        }
