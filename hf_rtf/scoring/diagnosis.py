"""Where a model goes wrong: on facts that it was not trained on, on which relations, and in which texts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from .triples import Fact, as_facts, compared, overall, triple_f1

NOVELTY = ("seen", "partly_seen", "unseen")
_WEAKEST = 10


class TrainingFacts:
    """The triples of a training file, one list a text."""

    def __init__(self, triples: Iterable[Any], match: str = "exact") -> None:
        self.match = match
        self.facts = {compared(fact, match) for of_text in triples for fact in as_facts(of_text)}
        self.subjects, self.objects = {fact[:2] for fact in self.facts}, {fact[1:] for fact in self.facts}

    def novelty(self, fact: Fact) -> str:
        """A fact is partly seen if its relation was seen with its subject, or with its object."""
        fact = compared(fact, self.match)
        if fact in self.facts:
            return "seen"
        return "partly_seen" if fact[:2] in self.subjects or fact[1:] in self.objects else "unseen"

    def scores(self, predictions: Sequence[Any], references: Sequence[Any]) -> dict[str, dict[str, Any]]:
        """The figures for each kind of novelty. Predicted and gold facts are sorted into the kinds alike."""
        scores = {}
        for kind in NOVELTY:
            predicted, gold = (
                [[fact for fact in as_facts(of_text) if self.novelty(fact) == kind] for of_text in side]
                for side in (predictions, references)
            )
            scores[kind] = overall(triple_f1(predicted, gold, self.match)) | {"texts": sum(map(bool, gold))}
        return scores


def weakest_relations(by_relation: Mapping[str, Mapping[str, Any]]) -> dict[str, Mapping[str, Any]]:
    """The ten with the lowest F1, ranked as if each had five more facts right, so that one slip is not the worst."""

    def rank(name: str) -> float:
        figures = by_relation[name]
        return (2 * figures["correct"] + 10) / (figures["predicted"] + figures["gold"] + 10)

    return {name: by_relation[name] for name in sorted(by_relation, key=rank)[:_WEAKEST] if rank(name) < 1}


def errors(
    predictions: Sequence[Any], references: Sequence[Any], match: str = "exact", training: TrainingFacts | None = None
) -> Iterator[dict[str, list[dict[str, Any]]]]:
    """For each text, its `missed` and its `spurious` triples, each once and with its likely `cause`."""
    for predicted, gold in zip(predictions, references, strict=True):
        found, wanted = (
            {compared(fact, match): (fact, triple) for fact, triple in zip(as_facts(side), side, strict=True)}
            for side in (predicted, gold)
        )
        report: dict[str, list[dict[str, Any]]] = {"missed": [], "spurious": []}
        for name, own, other in (("missed", wanted, found), ("spurious", found, wanted)):
            unmatched = [fact for key, (fact, _) in other.items() if key not in own]
            for fact, triple in (pair for key, pair in own.items() if key not in other):
                entry: dict[str, Any] = dict(zip(("subject", "relation", "object"), fact, strict=True))
                entry["cause"] = _cause(fact, unmatched)
                if training:
                    entry["novelty"] = training.novelty(fact)
                if "score" in triple and isinstance(triple, Mapping):
                    entry["score"] = round(triple["score"], 3)
                report[name].append(entry)
        yield report


def _cause(fact: Fact, others: list[Fact]) -> str:
    """How a fact differs from the most similar of the other side's unmatched facts."""
    subject, relation, object_ = fact
    if any((s, o) == (subject, object_) for s, _, o in others):
        return "relation"
    if (object_, relation, subject) in others:
        return "direction"
    if any(r == relation and _nested(s, subject) and _nested(o, object_) for s, r, o in others):
        return "boundary"
    return "pair"


def _nested(a: str, b: str) -> bool:
    return a in b or b in a
