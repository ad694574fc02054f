from streambayes import NaiveBayes
from streambayes.core import model
from streambayes.core.compacting import compact
from streambayes.core.walk import walk
from streambayes.warm_up import warm_up
from tests.core.feeding import TICKETS, Fed


def test_the_unchecked_kernel_always_gets_the_same_types(monkeypatch):
    monkeypatch.setattr(model, "_walk", walk)
    warm_up()
    fed = Fed(TICKETS)
    compact(fed.classifier.model)
    fed.feed([*TICKETS, {"text": "refund"}]).feed([b"not JSON"])
    NaiveBayes().predict_proba_one({"text": "refund"})
    assert len(walk.signatures) == 1
