import pandas
import pytest

import hf_rtf
from hf_rtf.data.prose import unwrapped

from ..pdf.pages import Pdf

TEXTS = ["Ivo left, at last.", 'Mara said "林".']


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(hf_rtf.read_documents(tmp_path / name, **options))

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '\ufeff{"Text": "Ivo left, at last."}\r\n\r\n"Mara said \\"林\\"."'),
        ("a.jsonl", '[\n{"text": "Ivo left, at last."},\n{"text": "Mara said \\"林\\"."}]'),
        ("a.JSON", '["Ivo left, at last.", "Mara said \\"林\\"."]'),
        (
            "a.csv",
            '\ufeffMy news\r\n\r\nid;sentence; TEXT\r\n1;x;Ivo left, at last.\r\n;;\r\n2;x;"Mara said ""林""."\r\n',
        ),
        ("a.csv", 'text\nIvo left, at last.\n\nMara said "林".'),
        ("a.csv", 'id, text\n1, "Ivo left, at last."\n2, Mara said "林".'),
        ("a.tsv", 'text\tyear\nIvo left, at last.\t1\nMara said "林".\n'),
    ],
)
def test_rows_as_people_save_them(read, name, content):
    assert [document.text for document in read(name, content)] == TEXTS


def test_another_column_and_a_rows_id(read, tmp_path):
    table = pandas.DataFrame({"text": ["x", "y"], "Sentence": TEXTS, "ID": ["007", "008"]})
    contents = {"a.parquet": table.to_parquet(), "a.csv": table.to_csv(index=False)}
    for name, content in (contents | {"a.jsonl": table.to_json(orient="records", lines=True)}).items():
        documents = read(name, content, column="sentence")
        assert [document.text for document in documents] == TEXTS
        assert documents[1].origin == {"source": str(tmp_path / name), "row": 2 + (name == "a.csv"), "id": "008"}


@pytest.mark.parametrize(
    ("name", "content", "cause", "good"),
    [
        ("a.jsonl", '"a"\n{"text"\n"b"', "row 2: not valid JSON", 2),
        ("a.jsonl", b'"a"\n"\xff"\n"b"', "row 2: this is not UTF-8", 2),
        ("a.jsonl", '"a"\n{"body": "x"}\n"b"', "row 2: no 'text' among", 2),
        ("a.jsonl", '"a"\n{"text": 1.5}\n"b"', "row 2: 'text' must be a string", 2),
        ("a.csv", "id,text\n1,a,b\n2,c", "row 2: 3 cells under 2 columns", 1),
        ("a.csv", 'text\na\n"Go," she said.\nb\n"c"', "row 3: a quote is not closed or not doubled", 3),
        (
            "a.csv",
            'id,text\n1,"a\n2,b\n3,"c"\n4,d',
            "row 2: a quote is not closed or not doubled, which costs the rows up to 4",
            1,
        ),
        ("a.csv", "body\na", "no header with the columns text", 0),
        ("a.csv", "text\né".encode("latin-1"), "not UTF-8", 0),
        ("a.txt", "Ivo".encode("utf-16-le"), "not UTF-8", 0),
        ("a.parquet", "Ivo left", "Parquet", 0),
        ("a.pdf", "Ivo left", "not a PDF", 0),
    ],
)
def test_what_cannot_be_read_is_named_and_the_rest_goes_on(read, name, content, cause, good):
    errors = []
    assert len(read(name, content, on_error=errors.append)) == good
    assert len(errors) == 1 and name in str(errors[0]) and cause in str(errors[0])
    with pytest.raises(ValueError, match=cause):
        read(name, content)


def test_a_folder_gives_its_visible_documents_once_with_their_own_line_ends(tmp_path):
    for name in ("b.txt", "a/c.MD", ".git/d.txt", "e.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(f"{name}\r\n".encode())
    assert [d.text for d in hf_rtf.read_documents([tmp_path, tmp_path / "b.txt"])] == ["a/c.MD\r\n", "b.txt\r\n"]


def test_a_pdfs_lines_are_joined_across_pages_and_its_pages_are_known(tmp_path):
    pdf = Pdf(tmp_path / "a.pdf").text(72, 80, "News").text(72, 100, "After many long years of waiting, Ana de la")
    pdf.text(72, 112, "Roca founded a firm that was later to be called North").text(300, 800, "- 1 -")
    pdf.canvas.showPage()
    pdf.text(72, 80, "Fen Mills.").text(72, 100, "Ivo left.").text(300, 800, "Page 2 of 2").canvas.save()
    [document] = hf_rtf.read_documents(tmp_path / "a.pdf")
    assert document.text.split("\n\n") == [
        "News",
        "After many long years of waiting, Ana de la Roca founded a firm that was later to be called North Fen Mills.",
        "Ivo left.",
    ]
    assert [document.page_of(document.text.index(word)) for word in ("News", "North", "Fen")] == [1, 1, 2]


def test_a_divided_word_is_whole_again():
    assert unwrapped(["Ivo foun\x02\r\nded a well-\r\nknown firm."])[0] == "Ivo founded a well-known firm."
