"""Chinese personnel announcements, as text or PDF files, to the JSON of CCKS 2019 Task 5.

python examples/personnel/extract.py MODEL FILE [FILE ...]
"""

import json
import re
import sys
from pathlib import Path

from transformers import pipeline

from hf_rtf.data.personnel import CHANGES, FIELDS, RESIGNATION, STAYS, SUCCESSION, announcement_text

OLD_POST, NEW_POST = FIELDS[RESIGNATION][2], FIELDS[SUCCESSION][2]
SECURITY = {
    "证券代码": r"(?:证券|股票|公司)代码[:：]?\s*(\d{6})",
    "证券简称": r"(?:证券|股票|公司)简称[:：]?\s*(.+?)(?=[、，,；;\s]|(?:公告)?编号|\w\w代码|$)",
}


def people(records, type_):
    """Each named person's values by role. An announcement often states a change twice."""
    found = {}
    for record in (record for record in records if record["type"] == type_):
        for name in (a["text"] for a in record["arguments"] if a["role"] == FIELDS[type_][0]):
            person = found.setdefault(name, {FIELDS[type_][0]: [name]})
            for argument in record["arguments"]:
                if argument["role"] != FIELDS[type_][0]:
                    values = person.setdefault(argument["role"], [])
                    values += [] if argument["text"] in values else [argument["text"]]
    return list(found.values())


def bare_posts(person, role):
    return {re.sub(r"^(本?公司)?(第.{1,3}届)?([董监]事会(?=.*[董监]事))?", "", post) for post in person.get(role, ())}


def changes(records):
    """A resignation is joined to the succession to one of its posts, or to the only other if either names none."""
    leaving, coming = people(records, RESIGNATION), people(records, SUCCESSION)
    only_pair, joined = len(leaving) == len(coming) == 1, []
    for old in leaving:
        posts = bare_posts(old, OLD_POST)
        fitting = (
            c for c in coming if posts & bare_posts(c, NEW_POST) or (only_pair and not (posts and NEW_POST in c))
        )
        new = next(fitting, {})
        coming = [other for other in coming if other is not new]
        joined.append(old | new)
    result = []
    for change in joined + coming:
        result.append({field: "、".join(change.get(field, ())) for fields in FIELDS.values() for field in fields})
        if STAYS in change:
            result[-1][OLD_POST] += f"(仍担任公司{'、'.join(change[STAYS])}职务)"
    return result


def document(text, records):
    security = {field: match[1] if (match := re.search(pattern, text)) else "" for field, pattern in SECURITY.items()}
    return security | {CHANGES: changes(records)}


if __name__ == "__main__":
    paths = [Path(name) for name in sys.argv[2:]]
    if len({path.stem for path in paths}) < len(paths):
        sys.exit("Two of the files have the same name, which is their key in the result.")
    texts = [announcement_text(path) for path in paths]
    found = pipeline("triple-extraction", model=sys.argv[1])(texts)
    result = {path.stem: document(text, records) for path, text, records in zip(paths, texts, found, strict=True)}
    print(json.dumps(result, ensure_ascii=False, indent=2))
