"""Micro precision, recall and F1 of triples, whole and broken down."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

MEASURES = ("precision", "recall", "f1")
Fact = tuple[str, str, str]

PATTERNS = ("Normal", "SEO", "EPO", "HTO")
COUNTS = ("1", "2", "3", "4", "5+")


def as_facts(triples: Any) -> list[Fact]:
    """One text's triples, each a dict as the pipeline gives or a [subject, relation, object], as tuples."""
    if isinstance(triples, str | Mapping) or not isinstance(triples, Iterable):
        raise ValueError(f"Expected a list of triples for each text, got {triples!r:.80}")
    facts: list[Any] = []
    for triple in triples:
        parts = (
            [triple.get(key) for key in ("subject", "relation", "object")] if isinstance(triple, Mapping) else triple
        )
        is_triple = not isinstance(parts, str) and isinstance(parts, Iterable) and len(list(parts)) == 3
        if not is_triple or not all(isinstance(part, str) for part in parts):
            raise ValueError(f"Expected a triple's subject, relation and object as strings, got {triple!r:.80}")
        facts.append(tuple(parts))
    return facts


def overlap_patterns(facts: Sequence[Fact]) -> list[str]:
    """The patterns of a text's gold triples, taken as listed, repeats included, as the RTF paper counts them."""
    pairs = [(subject, object_) for subject, _, object_ in facts]
    entities = [entity for pair in set(pairs) for entity in pair]
    shown = {
        "SEO": len(set(entities)) < len(entities),
        "EPO": len(set(pairs)) < len(pairs),
        "HTO": any(subject in object_ or object_ in subject for subject, object_ in pairs),
    }
    return [name for name, applies in shown.items() if applies] or ["Normal"]


def triple_f1(predictions: Iterable[Any], references: Iterable[Any], match: str = "exact") -> dict[str, Any]:
    """Score each text's predicted triples against its gold ones. A fact counts once a text.

    `match="partial"` compares only the last word of each entity. Beside `precision`, `recall` and `f1` (0 to 1)
    and their counts, the result has the same figures `by_relation`, `by_pattern` and `by_triple_count`.
    """
    if match not in ("exact", "partial"):
        raise ValueError(f"match must be 'exact' or 'partial', not {match!r}.")
    all_predicted, all_gold = [as_facts(row) for row in predictions], [as_facts(row) for row in references]
    if len(all_predicted) != len(all_gold):
        raise ValueError(f"Got predictions for {len(all_predicted)} texts and references for {len(all_gold)}.")

    total: Counter[str] = Counter()
    by_relation: dict[str, Counter[str]] = defaultdict(Counter)
    by_pattern: dict[str, Counter[str]] = {name: Counter() for name in PATTERNS}
    by_count: dict[str, Counter[str]] = {name: Counter() for name in COUNTS}
    for predicted_facts, listed in zip(all_predicted, all_gold, strict=True):
        predicted, gold = ({compared(fact, match) for fact in facts} for facts in (predicted_facts, listed))
        sets = {"correct": predicted & gold, "predicted": predicted, "gold": gold}
        tallies = [total]
        if listed:
            tallies += [by_count[COUNTS[min(len(listed), 5) - 1]], *(by_pattern[p] for p in overlap_patterns(listed))]
        for tally in tallies:
            tally.update({name: len(facts) for name, facts in sets.items()}, texts=1)
        for name, facts in (sets | {"texts": {("", relation, "") for _, relation, _ in gold}}).items():
            for _, relation, _ in facts:
                by_relation[relation][name] += 1
    return figures(total) | {
        "by_relation": {name: figures(by_relation[name]) for name in sorted(by_relation)},
        "by_pattern": {name: figures(tally) for name, tally in by_pattern.items()},
        "by_triple_count": {name: figures(tally) for name, tally in by_count.items()},
    }


def overall(scores: Mapping[str, Any]) -> dict[str, Any]:
    """A result of `triple_f1` without its breakdowns."""
    return {key: value for key, value in scores.items() if not key.startswith("by_")}


def compared(fact: Fact, match: str) -> Fact:
    """What of a fact must agree for a match."""
    subject, relation, object_ = fact
    return fact if match == "exact" else ("".join(subject.split()[-1:]), relation, "".join(object_.split()[-1:]))


def figures(tally: Counter[str]) -> dict[str, Any]:
    correct, predicted, gold = tally["correct"], tally["predicted"], tally["gold"]
    return {
        "precision": correct / max(predicted, 1),
        "recall": correct / max(gold, 1),
        "f1": 2 * correct / max(predicted + gold, 1),
        "correct": correct,
        "predicted": predicted,
        "gold": gold,
        "texts": tally["texts"],
    }
