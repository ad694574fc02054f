"""River's MultinomialNB, kept in memory."""

from collections import Counter

from river.naive_bayes import MultinomialNB

from benchmarks.speed.contestants.events import Answer, one_by_one


def river_answer(text_fields: list[str]) -> Answer:
    model = MultinomialNB()
    return one_by_one(
        text_fields,
        learn=lambda found, label: model.learn_one(Counter(found), label),
        classify=lambda found: model.predict_proba_one(Counter(found)).items(),
    )
