import json

import pytest

import hf_rtf
from hf_rtf.data import files

from .. import toy

TEXT, TOKENS = "Ivo founded Quell Works .", ["Ivo", "founded", "Quell", "Works", "."]
TRIPLE = {"subject": "Ivo", "relation": "founded", "object": "Quell Works", "subject_span": None, "object_span": None}
LOCATED = TRIPLE | {"subject_span": [0, 3], "object_span": [12, 23]}
ROWS = [
    {"text": "Ivo, CFO, founded Quell in 2001.", "triples": [["Ivo", "founded", "Quell"], ["Quell", "since", "2001"]]},
    {"text": 'Rain fell on "Zürich".', "triples": []},
]
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
CSV = (
    'text,subject,relation,object\n"Ivo, CFO, founded Quell in 2001.",Ivo,founded,Quell\n'
    '"Rain fell on ""Zürich"".",,,\n"Ivo, CFO, founded Quell in 2001.",Quell,since,2001\n'
)


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.jsonl"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return hf_rtf.read_dataset(tmp_path / name).to_list()

    return read


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"text": TEXT, "triples": [LOCATED | {"score": 0.9}]}, LOCATED),
        ({"Text": TEXT, "Triples": [{"Subject": "Ivo ", "Relation": "founded", "Object": "Quell Works"}]}, TRIPLE),
        ({"text": TEXT, "triple_list": [["Ivo", "founded", "Quell Works"]]}, TRIPLE),
        (
            {"sentText": TEXT, "relationMentions": [{"em1Text": "Ivo", "em2Text": "Quell Works", "label": "founded"}]},
            TRIPLE,
        ),
        ({"text": TEXT, "spo_list": [{"subject": "Ivo", "predicate": "founded", "object": "Quell Works"}]}, TRIPLE),
        ({"tokens": TOKENS, "spo_list": [], "spo_details": [[0, 1, "P", "founded", 2, 4, "O"]]}, LOCATED),
        (
            {
                "text": TEXT,
                "relation_list": [
                    {
                        "subject": "Ivo",
                        "predicate": "founded",
                        "object": "Quell Works",
                        "subj_char_span": [0, 3],
                        "obj_char_span": [12, 23],
                    }
                ],
            },
            LOCATED,
        ),
        (
            {
                "tokens": TOKENS,
                "entities": [{"type": "O", "start": 2, "end": 4}, {"type": "P", "start": 0, "end": 1}],
                "relations": [{"type": "founded", "head": 1, "tail": 0}],
            },
            LOCATED,
        ),
        (
            {
                "sents": [TOKENS[:2], TOKENS[2:]],
                "vertexSet": [
                    [{"sent_id": 0, "pos": [0, 1]}],
                    [{"sent_id": 1, "pos": [2, 3]}, {"sent_id": 1, "pos": [0, 2]}],
                ],
                "labels": [{"h": 0, "t": 1, "r": "founded", "evidence": []}],
            },
            LOCATED,
        ),
    ],
)
def test_layouts(read, row, expected):
    assert read(json.dumps(row)) == [{"text": TEXT, "triples": [expected]}]


def test_each_slot_of_a_duie_2_object_is_a_triple(read):
    label = {"subject": "林舟", "predicate": "饰演", "object": {"@value": "许默", "inWork": "远山"}}
    (row,) = read(json.dumps({"text": "林舟在远山里饰演许默", "spo_list": [label]}))
    assert toy.facts(row["triples"]) == [("林舟", "饰演", "许默"), ("林舟", "饰演_inWork", "远山")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", "\ufeff" + JSONL),
        ("a.jsonl", "\r\n" + JSONL.replace("\n", "\r\n \r\n")),
        ("a.jsonl", json.dumps(ROWS, indent=2)),
        ("a.json", JSONL.replace('"2001"', "2001")),
        ("a.txt", "".join(json.dumps(row, indent=2) for row in ROWS)),
        ("a.csv", CSV),
        ("a.CSV", "\ufeff" + CSV.replace("\n", "\r\n\r\n")),
        ("a.csv", "My facts,,,\n,,,\n" + CSV + ",,,\n"),
        ("a.csv", CSV.replace("text,subject,relation,object", "Sentence, HEAD ,Predicate,Tail")),
        ("a.csv", CSV.replace("\n", ",\n") + CSV.partition("\n")[0] + ",\n"),
        ("a.csv", "sep=;\n" + CSV.replace(",", ";").replace("; ", ", ")),
        ("a.tsv", CSV.replace(",", "\t").replace("\t ", ", ")),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_files_rows(read, name, content):
    rows = read(content, name)
    assert rows == read(JSONL)
    assert [(row["text"], list(map(list, toy.facts(row["triples"])))) for row in rows] == [
        tuple(r.values()) for r in ROWS
    ]


@pytest.mark.parametrize(
    "columns",
    [
        'subject_span,object_span\n{},"[0, 3]","[12, 23]"',
        "Subject start,Subject end,Object start,Object end\n{},0,3.0,12,23",
    ],
)
def test_csv_with_offsets(read, columns):
    content = "text,subject,relation,object," + columns.format(f"{TEXT},Ivo,founded,Quell Works")
    assert read(content, "a.csv") == [{"text": TEXT, "triples": [LOCATED]}]


def test_dates_and_numbers_stay_text(read):
    (row,) = read('{"text": "2001-05-03", "triples": [["2001-05-03", "2001-05-04", 1.50]]}')
    assert (row["text"], toy.facts(row["triples"])) == ("2001-05-03", [("2001-05-03", "2001-05-04", "1.50")])


def test_a_second_read_sees_an_edit(read):
    assert read(JSONL)[0]["text"].startswith("Ivo")
    assert read(JSONL.replace("Ivo", "Eva"))[0]["text"].startswith("Eva")


def test_entity_types_get_one_notice(read, caplog):
    read(JSONL)
    assert not caplog.records
    read(3 * json.dumps({"text": TEXT, "triples": [TRIPLE | {"subject_type": "person"}]}))
    assert ["entity types" in message for message in caplog.messages] == [True]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (
            json.dumps({"text": TEXT, "triples": [TRIPLE | {"object_span": [2, 3]}]}),
            r"'Quell Works', but text\[2:3\] is 'o'",
        ),
        (json.dumps({"text": TEXT, "triples": [TRIPLE | {"subject_span": [-25, 3]}]}), "but text"),
        ('{"text": "Ivo", "triples": [["Ivo", "r"]]}', "a triple must be"),
        ('{"text": "Ivo", "triples": [{"subject": "Ivo", "object": "Ivo"}]}', "'relation' is missing"),
        ('{"text": "Ivo", "triples": [["Ivo", "r", " "]]}', "object must be some text"),
        ('{"text": null, "triples": []}', "'text' must be a string"),
        ('{"text": "\\ud800", "triples": []}', "surrogates"),
        ('{"text": "Ivo", "tripels": []}', "no 'triples'"),
        ('{"text": "Ivo", "triples": null}', "must be a list"),
        ('{"text": "Ivo", "triples": [', "not valid JSON"),
        ('{"tokens": ["Ivo"], "entities": [], "relations": [{"type": "r", "head": -1, "tail": 0}]}', "entity -1"),
        ('"Ivo"', "expected an object"),
        pytest.param("[" * 10**5, "nested too deeply", id="nesting"),
    ],
)
def test_a_bad_json_row_is_named_with_its_file_and_cause(read, line, cause):
    with pytest.raises(ValueError, match=rf"data\.jsonl, row 4: .*{cause}"):
        read(f"{JSONL}\n{line}\n")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("Ivo, CFO, left.,Ivo,left,CFO", "put quotes"),
        ("Ivo left.,Ivo", "only 2 cells"),
        (",Ivo,left,Quell", "the text is empty"),
        ("Ivo left.,Ivo,,Quell", "relation must be some text"),
        ('"Ivo left.,Ivo,left,Quell', "unexpected end"),
    ],
)
def test_a_bad_csv_row_is_named_with_its_file_and_cause(read, line, cause):
    with pytest.raises(ValueError, match=rf"a\.csv, row 6: .*{cause}"):
        read(f"Title\n{CSV}{line}\n", "a.csv")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "text,who,what\n", "no header with the columns"),
        ("a.csv", CSV.encode("cp1252"), "row 3: this is not UTF-8"),
        ("a.jsonl", "\n", "has no rows"),
        ("a.json", "[]", "has no rows"),
    ],
)
def test_a_bad_file_is_refused(read, name, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(content, name)


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10)
    with pytest.raises(ValueError, match="larger than the limit"):
        read(JSONL)


def test_the_real_layouts(real_data):
    files = {path.stem: hf_rtf.read_dataset(path).to_list() for path in (real_data / "formats").iterdir()}
    assert len(files) == 13
    for name, rows in files.items():
        triples = [(row["text"], triple) for row in rows for triple in row["triples"]]
        assert len(rows) == 20 <= len(triples), name
        assert sum(t["subject"] in text and t["object"] in text for text, t in triples) >= 0.9 * len(triples), name
    for one, other in [
        ("casrel_webnlg", "tplinker_webnlg"),
        ("casrel_webnlg", "etlspan_webnlg"),
        ("casrel_nyt", "copyre_spn_nyt"),
    ]:
        assert hf_rtf.triple_f1(*([row["triples"] for row in files[name]] for name in (one, other)))["f1"] == 1
