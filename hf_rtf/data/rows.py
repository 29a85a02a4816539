"""One labelled text, in any known layout, to the native row: its `text`, and its `triples` or its `records`."""

from collections.abc import Callable, Iterator, Mapping
from itertools import accumulate, product
from typing import Any

from .fields import COMPLETE_FOR, Row, checked_span, checked_text, listed_entity, lower_keys
from .records import RECORD_LAYOUTS, checked_record, records_of

ROW_NUMBER = "_row"  # an optional key: where the row stands in its file, for messages
RawTriple = tuple[Any, Any, Any, Any, Any]  # subject, relation, object, subject's span, object's span


def parse_row(raw: Any) -> Row:
    """Check and convert a row. A ValueError gives the cause of a refusal."""
    if not isinstance(raw, Mapping):
        raise ValueError(f"expected an object with 'text' and 'triples', got {raw!r:.60}")
    fields = lower_keys(raw)
    key = next((key for key in (*_LAYOUTS, *RECORD_LAYOUTS) if key in fields), None)
    if key is None:
        raise ValueError(
            f"no 'triples' or 'records' among the fields {list(raw)}; a text without facts has \"triples\": []"
        )
    if key in RECORD_LAYOUTS or fields.get("records") is None:
        return _parse_layout(fields, key) | _completeness(fields)
    triples = [] if fields[key] is None else records_of(_parse_layout(fields, key))  # the row has both
    row = _parse_layout(fields, "records")
    return row | {"records": triples + row["records"]} | _completeness(fields)


def _completeness(fields: Row) -> Row:
    if (names := fields.get(COMPLETE_FOR)) is None:
        return {}
    if not isinstance(names, list | tuple):
        raise ValueError(f"{COMPLETE_FOR!r} must be a list of relations or record types, not {names!r:.60}")
    return {COMPLETE_FOR: [checked_text(f"a name in {COMPLETE_FOR!r}", name) for name in names]}


def _parse_layout(fields: Row, key: str) -> Row:
    if not isinstance(fields[key], list | tuple):
        raise ValueError(f"{key!r} must be a list, not {fields[key]!r:.60}")
    try:
        text = _text(fields)
        if key in RECORD_LAYOUTS:
            return {
                "text": text,
                "records": [checked_record(text, *r) for r in RECORD_LAYOUTS[key](fields, fields[key])],
            }
        return {"text": text, "triples": [_checked(text, *triple) for triple in _LAYOUTS[key](fields, fields[key])]}
    except KeyError as error:
        raise ValueError(f"the field {error} is missing") from None
    except (IndexError, TypeError, AttributeError) as error:
        raise ValueError(f"{key!r} is malformed ({error})") from None


def has_entity_types(raw: Any) -> bool:
    """Whether a row that `parse_row` accepts gives types to its entities."""
    fields = lower_keys(raw)
    labels = [label for key in ("triples", "spo_list") for label in fields.get(key) or ()]
    return any(fields.get(key) for key in ("entities", "entity_list", "vertexset")) or any(
        isinstance(label, Mapping) and (label.get("subject_type") or label.get("object_type")) for label in labels
    )


def _text(fields: Row) -> str:
    if "vertexset" in fields:
        text = " ".join(token for sentence in fields["sents"] for token in sentence)
    elif "tokens" in fields and ("text" not in fields or "relations" in fields or "spo_details" in fields):
        text = " ".join(fields["tokens"])
    else:
        text = fields[next((key for key in ("senttext", "text", "content", "sentence") if key in fields), "text")]
    if not isinstance(text, str):
        raise ValueError(f"'text' must be a string, not {text!r:.60}")
    text.encode()  # refuses half a surrogate pair, which a Dataset cannot hold
    return text


def _checked(text: str, subject: Any, relation: Any, object_: Any, subject_span: Any, object_span: Any) -> Row:
    parts = {"subject": subject, "relation": relation, "object": object_}
    triple: Row = {name: checked_text(f"a triple's {name}", value) for name, value in parts.items()}
    for name, span in (("subject", subject_span), ("object", object_span)):
        triple[f"{name}_span"] = checked_span(text, f"{name}_span", name, triple[name], span)
    return triple


def _listed(_: Row, triples: list[Any]) -> Iterator[RawTriple]:
    """Native, CasRel and DuIE."""
    for triple in triples:
        if isinstance(triple, list | tuple) and len(triple) == 3:
            yield triple[0], triple[1], triple[2], None, None
            continue
        if not isinstance(triple, Mapping):
            raise ValueError(f"a triple must be an object or [subject, relation, object], not {triple!r:.60}")
        t = lower_keys(triple)
        relation = t["predicate"] if "predicate" in t and "relation" not in t else t["relation"]
        if isinstance(t["object"], Mapping) and "@value" in t["object"]:  # DuIE 2: a triple for each slot
            for slot, value in t["object"].items():
                yield t["subject"], relation if slot == "@value" else f"{relation}_{slot}", value, None, None
        else:
            yield t["subject"], relation, t["object"], t.get("subject_span"), t.get("object_span")


def _copyre(_: Row, mentions: list[Any]) -> Iterator[RawTriple]:
    return ((m["em1Text"], m["label"], m["em2Text"], None, None) for m in mentions)


def _tplinker(_: Row, relations: list[Any]) -> Iterator[RawTriple]:
    for r in relations:
        yield r["subject"], r["predicate"], r["object"], r.get("subj_char_span"), r.get("obj_char_span")


def _by_tokens(tokens: list[str]) -> Callable[[Any, Any, Any], RawTriple]:
    """A function from token ranges to a triple located in the space-joined tokens."""
    starts = [0, *accumulate(len(token) + 1 for token in tokens)]

    def triple(subject: Any, relation: Any, object_: Any) -> RawTriple:
        for first, end in (subject, object_):
            if not 0 <= first < end <= len(tokens):
                raise ValueError(f"tokens {first} to {end} are not a range of the text's {len(tokens)} tokens")
        names = [" ".join(tokens[first:end]) for first, end in (subject, object_)]
        spans = [[starts[first], starts[end] - 1] for first, end in (subject, object_)]
        return names[0], relation, names[1], spans[0], spans[1]

    return triple


def _etl_span(fields: Row, details: list[Any]) -> Iterator[RawTriple]:
    triple = _by_tokens(fields["tokens"])
    return (triple((d[0], d[1]), d[3], (d[4], d[5])) for d in details)


def _spert(fields: Row, relations: list[Any]) -> Iterator[RawTriple]:
    triple, ranges = _by_tokens(fields["tokens"]), [(e["start"], e["end"]) for e in fields["entities"]]
    return (triple(listed_entity(ranges, r["head"]), r["type"], listed_entity(ranges, r["tail"])) for r in relations)


def _docred(fields: Row, entities: list[Any]) -> Iterator[RawTriple]:
    """A label joins two entities; it goes on their closest mentions, within its evidence if possible."""
    triple = _by_tokens([token for sentence in fields["sents"] for token in sentence])
    first = [0, *accumulate(map(len, fields["sents"]))]
    mentions = [[(m["sent_id"], [first[m["sent_id"]] + p for p in m["pos"]]) for m in entity] for entity in entities]
    for label in fields["labels"]:
        evidence = set(label.get("evidence", ()))
        *_, head, tail = min(
            (not evidence >= {i, j}, abs(i - j), abs(head[0] - tail[0]), head, tail)
            for (i, head), (j, tail) in product(
                listed_entity(mentions, label["h"]), listed_entity(mentions, label["t"])
            )
        )
        yield triple(head, label["r"], tail)


# The first of these fields that a row has decides its layout. TPLinker's files have a plain triple_list beside
# their relation_list, which repeats a triple for every pair of mentions.
_LAYOUTS: dict[str, Callable[[Row, list[Any]], Iterator[RawTriple]]] = {
    "triples": _listed,
    "triple_list": _listed,
    "relation_list": _tplinker,
    "relationmentions": _copyre,
    "spo_details": _etl_span,
    "spo_list": _listed,
    "relations": _spert,
    "vertexset": _docred,
}
