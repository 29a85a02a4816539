import random
import runpy
import statistics

import pypdfium2
import pytest

import hf_rtf

from .. import toy
from .pages import FRUIT, GREY, HEIGHT, WIDTH, Pdf

INNER, NONE = slice(1, -1), []


def rows(pdf):
    return [table.rows for table in hf_rtf.extract_tables(pdf.save())]


def test_a_table_has_its_title_boxes_and_frame(pdf):
    (table,) = hf_rtf.extract_tables(pdf.text(60, 70, "Some words.").text(60, 92, "Table 1: Stock").table(FRUIT).save())
    assert (table.rows, table.pages, table.row_pages, table.title) == (FRUIT, [1], [1] * 4, "Table 1: Stock")
    assert table.cells[4].text == "12" and table.cells[4].box == pytest.approx((170, 118, 280, 136), abs=0.1)
    assert table.to_pandas().to_dict("list")["Crates"] == ["12", "7", "1,030"]
    assert table.to_pandas(header=0).values.tolist() == FRUIT


@pytest.mark.parametrize(
    ("across", "down"),
    [
        (INNER, INNER),
        (slice(None), INNER),
        (INNER, slice(None)),
        (slice(None), NONE),
        ([0, 1, -1], NONE),
        ([0, -1], NONE),
        ([1], NONE),
        (NONE, slice(None)),
        (NONE, INNER),
        ([0, 1, -1], slice(None)),
        (slice(None), [0, -1]),
        (slice(None), [1]),
    ],
    ids=str,
)
def test_missing_rulings(pdf, across, down):
    prose = "A paragraph of running text, which is as wide as the table and no part of it at all."
    assert rows(pdf.text(60, 85, prose).table(FRUIT, across=across, down=down).text(60, 195, prose)) == [FRUIT]


@pytest.mark.parametrize("style", ["thin boxes", "gaps", "double", "one path", "form"])
def test_ways_to_draw_a_ruling(pdf, style):
    path = pdf.canvas.beginPath()

    def rule(x0, y0, x1, y1):
        if style == "thin boxes":
            pdf.fill(x0 - 0.3, y0 - 0.3, x1 + 0.3, y1 + 0.3)
        elif style == "gaps":
            pdf.line(x0 + 1.5 * (x1 > x0), y0 + 1.5 * (y1 > y0), x1 - 1.5 * (x1 > x0), y1 - 1.5 * (y1 > y0))
        elif style == "one path":
            path.moveTo(x0, HEIGHT - y0)
            path.lineTo(x1, HEIGHT - y1)
        else:
            for shift in (-1.3, 1.3) if style == "double" else (0,):
                pdf.line(x0 + shift, y0 + shift, x1 + shift, y1 + shift)

    if style == "form":
        pdf.canvas.beginForm("inner")
    pdf.table(FRUIT, rule=rule)
    if style == "one path":
        pdf.canvas.drawPath(path)
    if style == "form":
        pdf.canvas.endForm()
        pdf.canvas.translate(30, -50)
        pdf.canvas.scale(0.9, 0.9)
        pdf.canvas.doForm("inner")
    assert rows(pdf) == [FRUIT]


@pytest.mark.parametrize("shown", [0, 90, 180, 270])
@pytest.mark.parametrize("drawn", [0, 90, 180, 270])
def test_rotated_pages(pdf, drawn, shown, tmp_path):
    pdf.canvas.translate(WIDTH / 2, HEIGHT / 2)
    pdf.canvas.rotate(drawn)
    pdf.canvas.translate(-WIDTH / 2, -HEIGHT / 2)
    document = pypdfium2.PdfDocument(pdf.table(FRUIT, top=300).save())
    document[0].set_rotation(shown)
    document.save(tmp_path / "turned.pdf")
    assert [table.rows for table in hf_rtf.extract_tables(tmp_path / "turned.pdf")] == [FRUIT]


def test_merged_cells(pdf):
    pdf.table(
        [["Fruit", "Harvest of the two latest years", ""], ["", "2031", "2032"], *FRUIT[1:]],
        across=[0, 2, 3, 4, 5],
        down=[0, 1, 3],
    )
    pdf.line(170, 118, 390, 118)
    pdf.line(280, 118, 280, 190)
    (table,) = hf_rtf.extract_tables(pdf.save())
    assert table.rows[:2] == [["Fruit", "Harvest of the two latest years", ""], ["", "2031", "2032"]]
    assert [(cell.row_span, cell.column_span) for cell in table.cells[:3]] == [(2, 1), (1, 2), (1, 1)]
    assert list(table.to_pandas())[:2] == ["Fruit", "Harvest of the two latest years 2031"]


def test_several_tables_on_a_page_and_blank_cells(pdf):
    sparse = [["Name", "Note"], ["", ""], ["Ivo", ""]]
    pdf.table(FRUIT, widths=[70] * 3).table(sparse, left=300).table(FRUIT, top=300, across=[0, 1, -1], down=NONE)
    pdf.text(60, 420, "Table 4: Again").table(FRUIT[:3], top=430, across=[0, 1, -1], down=NONE)
    assert rows(pdf) == [FRUIT, sparse, FRUIT, FRUIT[:3]]


def test_shading_a_line_at_a_time_cuts_no_cell(pdf):
    for top, bottom in [(100, 102), (102, 114), (114, 126), (126, 138), (138, 139), (139, 142)]:
        pdf.fill(63, top, 167, bottom, GREY)
    pdf.fill(60, 100, 63, 142, GREY)
    pdf.fill(170, 120, 280, 121, (1, 1, 1))
    pdf.table([["First line\nSecond line\nThird", "1\n2"], ["b", "c"]])
    assert rows(pdf) == [[["First line Second line Third", "1 2"], ["b", "c"]]]


def test_stripes_alone_make_a_table(pdf):
    for top in (100, 136):
        pdf.fill(60, top, 390, top + 18, GREY)
    assert rows(pdf.table(FRUIT, across=NONE, down=NONE)) == [FRUIT]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("以公允价值计\n量的资产", "以公允价值计量的资产"),
        ("2031 年 12 月", "2031年12月"),
        ("项 目", "项目"),
        ("1,234,567,89\n0.12", "1,234,567,890.12"),
        ("12,345,678.9\n1", "12,345,678.91"),
        ("-\n1,234.00", "-1,234.00"),
        ("2031-1\n2-31", "2031-12-31"),
        ("2031\n2032", "2031 2032"),
        ("12.5\n(0.4)", "12.5 (0.4)"),
        ("long-\nterm debt", "long-term debt"),
        ("Cash .......", "Cash"),
    ],
)
def test_a_cells_text(pdf, cell, expected):
    assert rows(pdf.table([["a", "b"], [cell, "c"]], widths=[64, 64]))[0][1] == [expected, "c"]


def test_text_drawn_out_of_order_twice_or_sideways(pdf):
    pdf.table([["\n\n", "", ""], ["a", "b", "c"]]).text(90, 112, "world").text(64, 124, "again").text(64, 112, "hello")
    pdf.text(180, 112, "1").text(187.5, 112, "9").text(284, 112, "").text(64, 300, "between").text(185, 112, ".")
    pdf.canvas.rotate(90)
    pdf.canvas.drawString(HEIGHT - 140, -300, "Turned")
    pdf.canvas.drawString(HEIGHT - 140, -312, "header")
    assert rows(pdf)[0][0] == ["hello world again", "1.9", "Turned header"]


@pytest.mark.parametrize("size", [5, 9])
def test_a_point_drawn_after_the_digits_around_it(pdf, size):
    pdf.table([["", "x"], ["a", "b"]]).canvas.addLiteral(
        f"BT /F1 {size} Tf 70 {HEIGHT - 112} Td [(1)-230(9)780(.)] TJ ET"
    )
    assert rows(pdf)[0][0] == ["1.9", "x"]


def test_a_wrapped_label_between_horizontal_rulings_is_one_row(pdf):
    wrapped = [*FRUIT, ["Quinces from the old\norchard", "5", "9.10"], ["Fig", "2", "1.00"]]
    assert rows(pdf.table(wrapped, across=[0, 1, -1], down=NONE))[0][4:] == [
        ["Quinces from the old orchard", "5", "9.10"],
        ["Fig", "2", "1.00"],
    ]


def test_a_centred_total_and_a_numbered_heading_make_no_column(pdf):
    pdf.text(60, 92, "(1)").text(90, 92, "Stock in the barn")
    pdf.table([*FRUIT, ["", "9", "8.55"]], across=[0, 1, -1], down=NONE).text(130, 184, "Total")
    assert rows(pdf) == [[*FRUIT, ["Total", "9", "8.55"]]]


def test_accounts_in_which_only_the_amounts_are_ruled(pdf):
    pdf.table(FRUIT, across=NONE, down=NONE)
    for y in (118, 154, 172):
        pdf.line(174, y, 230, y)
        pdf.line(284, y, 340, y)
    assert rows(pdf) == [FRUIT]


def test_prose_frames_and_charts_are_no_tables(pdf):
    for y in range(112, 200, 12):
        pdf.text(60, y, "Two columns of running text stand side by").text(
            310, y, "side between a pair of rulings, as in a"
        )
    pdf.line(60, 100, 530, 100)
    pdf.line(60, 205, 530, 205)
    pdf.table([["A note in a frame"]], top=250).table(
        [["", "", "", ""], ["", "a", "", "b"], ["c", "", "", ""]], top=400
    )
    pdf.line(70, 450, 480, 410)
    assert rows(pdf) == []


@pytest.mark.parametrize("seed", range(8))
def test_random_grids_come_back(tmp_path, seed):
    rng = random.Random(seed)
    words, columns = ["", "7", "1,204.50", "Quell", "North Fen", "青禾科技", "-"], rng.randint(2, 6)
    table = [["Head"] * columns] + [rng.choices(words, k=columns) for _ in range(rng.randint(1, 25))]
    widths = [rng.uniform(50, 80) for _ in range(columns)]
    assert rows(Pdf(tmp_path / "a.pdf").table(table, rng.uniform(20, 200), rng.uniform(10, 80), widths)) == [table]


def test_icdar_2013(real_pdfs):
    icdar = runpy.run_path(toy.ROOT / "benchmarks" / "icdar.py")
    scores = [
        icdar["f1"](
            [t.rows for t in hf_rtf.extract_tables(path)], icdar["gold_tables"](f"{path.with_suffix('')}-str.xml")
        )
        for path in (real_pdfs / "icdar2013-eu").glob("*.pdf")
    ]
    assert len(scores) == 27 and statistics.mean(scores) > 0.95
