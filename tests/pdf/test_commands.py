import csv
import io
import json
import os

import openpyxl
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader

import hf_rtf
from hf_rtf.cli import tables

from .pages import FRUIT, HEIGHT, WIDTH, Pdf
from .reports import report

RISKY = [["=1+1", "@SUM(A1)"], ["-2+3", "-1,204.50"], ["000430", '+cmd|"a"']]


def scan(pdf):
    pdf.canvas.drawImage(ImageReader(Image.new("L", (20, 30), 200)), 0, 0, WIDTH, HEIGHT)
    return pdf.page()


def test_json_of_some_pages(command, pdf):
    path = pdf.table(RISKY).page().table(FRUIT).page().table(RISKY).page().save()
    (table,) = json.loads(command("tables", path, "--pages", "2").out)
    assert (table["file"], table["rows"], table["row_pages"]) == (str(path), FRUIT, [2] * 4)
    assert table["cells"][0]["box"] == pytest.approx([60, 100, 170, 118], abs=0.1)
    assert [table["pages"] for table in json.loads(command("tables", path, "--pages", "1,2-3").out)] == [[1], [2], [3]]
    assert "pages 1 to 3, and no page 4" in command("tables", path, "--pages", "2-99999999999", status=1).err
    assert "such as 1,4-6" in command("tables", path, "--pages", "3-1", status=2).err


def test_a_formula_stays_text(command, pdf, tmp_path):
    path = pdf.table(RISKY).save()
    escaped = [["'=1+1", "'@SUM(A1)"], ["'-2+3", "-1,204.50"], ["000430", '\'+cmd|"a"']]
    assert list(csv.reader(io.StringIO(command("tables", path, "--format", "csv").out))) == escaped
    command("tables", path, "--format", "csv", "--output", tmp_path / "folder")
    assert list(csv.reader((tmp_path / "folder" / "a-1-p1.csv").read_text("utf-8-sig").splitlines())) == escaped
    command("tables", path, "--output", tmp_path / "out.XLSX")
    cells = list(openpyxl.load_workbook(tmp_path / "out.XLSX").active.rows)
    assert [[cell.value for cell in row] for row in cells] == RISKY
    assert {cell.data_type for row in cells for cell in row} == {"s"}


def test_an_output_is_replaced_only_when_asked(command, pdf, tmp_path):
    path, output = pdf.table(FRUIT).save(), tmp_path / "out.json"
    output.write_text("mine")
    assert "--overwrite" in command("tables", path, "--output", output, status=1).err
    assert "it is a PDF" in command("tables", path, "--output", path, "--overwrite", status=1).err
    command("tables", tmp_path / "none.pdf", "--output", output, "--overwrite", status=1)
    assert output.read_text() == "mine"
    command("tables", path, "--output", output, "--overwrite")
    assert json.loads(output.read_text())[0]["rows"] == FRUIT


def test_each_bad_file_gets_a_line_and_the_others_go_on(command, pdf, tmp_path):
    good = pdf.table(FRUIT).save()
    (tmp_path / "cut.pdf").write_bytes(good.read_bytes()[:200])
    (tmp_path / "empty.pdf").touch()
    Pdf(tmp_path / "huge.pdf", pagesize=(200_000, 200_000)).page().save()
    Pdf(tmp_path / "locked.pdf", encrypt="secret").table(FRUIT).save()
    scan(Pdf(tmp_path / "scan.pdf")).save()
    (tmp_path / "words.PDF").write_text("Not a PDF")
    Pdf(tmp_path / "z.pdf").table(RISKY).save()
    output = command("tables", tmp_path, tmp_path / "none.pdf", "--workers", 2, status=1)
    assert [table["rows"] for table in json.loads(output.out)] == [FRUIT, RISKY]
    causes = ["damaged", "not a PDF", "the limit is 7200", "encrypted", "scanned", "not a PDF", "No such file"]
    lines = [line for line in output.err.splitlines() if "error" in line]
    assert len(lines) == len(causes) and all(cause in line for cause, line in zip(causes, lines, strict=True))


def crashing(pages, draw, file, name, progress):
    if name == "b":
        os._exit(1)
    if name == "e":
        raise OverflowError
    return [{"file": name}]


def test_a_file_that_crashes_its_process_stops_no_other(command, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_read", crashing)
    output = command("tables", *(tmp_path / f"{name}.pdf" for name in "abced"), status=1)
    assert [table["file"] for table in json.loads(output.out)] == ["a", "c", "d"]
    assert "b.pdf crashed" in output.err and "e.pdf could not be read" in output.err


def test_scanned_pages_among_others_are_named(pdf, caplog):
    path = scan(pdf.table(FRUIT).page()).save()
    assert len(hf_rtf.extract_tables(path)) == 1 and "cannot be read: page 2." in caplog.text
    with pytest.raises(ValueError, match="scanned"):
        hf_rtf.extract_tables(path, pages=[2])


def test_a_page_of_too_many_objects_is_refused(pdf, monkeypatch):
    monkeypatch.setattr("hf_rtf.pdf.reading.MAX_ITEMS", 20)
    with pytest.raises(ValueError, match=r"page 1: .*limit"):
        hf_rtf.extract_tables(path := pdf.table(FRUIT).save())
    with pytest.raises(ValueError, match=r"page 1: .*limit"):
        list(hf_rtf.read_documents(path))


@pytest.mark.parametrize("angle", [0, 90])
def test_the_drawing_marks_the_cells(command, pdf, tmp_path, angle):
    pdf.canvas.translate(WIDTH * (angle > 0) + (HEIGHT - WIDTH) * (angle > 0), 0)
    pdf.canvas.rotate(angle)
    command("tables", pdf.table(FRUIT, top=300).save(), "--draw", tmp_path / "pictures")
    image, scale = Image.open(tmp_path / "pictures" / "a-1.png"), 1600 / HEIGHT
    left, top, right, bottom = hf_rtf.extract_tables(pdf.path)[0].cells[4].box
    red, _, blue = image.getpixel((scale * (right - 20), scale * (top + bottom) / 2))
    assert blue > red + 20 and image.getpixel((5, 5)) == (255, 255, 255)
    assert image.crop([scale * edge for edge in (left + 3, top + 3, left + 20, bottom - 3)]).getextrema()[0][0] < 80


def test_statements(command, pdf, tmp_path):
    path = report(pdf, changes={("母公司", "货币资金"): "1.00"})
    (tmp_path / "more").mkdir()
    twin = report(Pdf(tmp_path / "more" / "a.pdf"))
    output = command("statements", path, twin)
    assert json.loads(output.out) == {"a": hf_rtf.extract_statements(path), "a (2)": hf_rtf.extract_statements(twin)}
    assert (
        "a: page 3, 资产负债表（母公司）, this period: 流动资产合计 is 150.00, and 货币资金 + 其他应收款 is 31.00"
        in output.err
    )
    command("statements", twin, "--strict")
    command("statements", path, "--strict", "--output", tmp_path / "out.xlsx", status=3)
    book = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert len(book.worksheets) == 6
    assert [cell.value for cell in book.worksheets[0][3]] == ["货币资金", None, 1200, 2400, "万元", 2]
