import pytest

import hf_rtf

from .pages import FRUIT, stock

HEAD = FRUIT[0]
FULL = [HEAD, *stock(0, 36)]  # reaches the bottom of a page


def tables(pdf, **options):
    return hf_rtf.extract_tables(pdf.save(), **options)


@pytest.mark.parametrize("repeated", [[], [HEAD]])
@pytest.mark.parametrize("footer", ["- {} -", "Page {} of 3", "第 {} 页", "{} / 3", "Quell Ltd | {}"])
def test_parts_join_past_headers_and_footers(pdf, repeated, footer):
    pdf.text(60, 92, "Stock").table(FULL).page(footer=footer)
    pdf.table(repeated + stock(36, 74), top=70, left=75).page(footer=footer)
    (table,) = tables(pdf.table(repeated + stock(74, 75), top=70).page(footer=footer))
    assert table.rows == [HEAD, *stock(0, 75)]
    assert (table.title, table.pages, table.row_pages) == ("Stock", [1, 2, 3], [1] * 37 + [2] * 38 + [3])


def test_a_header_that_changes_is_known_by_its_line(pdf):
    for number, part in enumerate((FULL, stock(36, 40))):
        pdf.line(60, 50, 530, 50)
        pdf.table(part).page(header=["Apples", "Pears"][number])
    assert [table.pages for table in tables(pdf)] == [[1, 2]]


@pytest.mark.parametrize("across", [[0, -1], slice(None)])
def test_parts_ruled_in_one_direction_join(pdf, across):
    pdf.table(FULL, across=across, down=[]).page().table([HEAD, *stock(36, 40)], across=across, down=[]).page()
    assert [table.rows for table in tables(pdf)] == [[HEAD, *stock(0, 40)]]


@pytest.mark.parametrize("case", ["title", "caption", "text after", "room left", "header", "restart", "columns", "gap"])
def test_tables_that_merely_look_alike_stay_apart(pdf, case):
    pdf.text(60, 92, "Table 1" if case == "caption" else "North").table(FULL[:9] if case == "room left" else FULL)
    if case == "text after":
        pdf.text(60, 780, "Signed by the keeper.")
    pdf.page()
    if case == "gap":
        pdf.table(stock(50, 86)).page()
    if case in ("title", "caption"):
        pdf.text(60, 92, "Table 2" if case == "caption" else "South")
    second = {"header": [["Nut", "Sacks", "Cost"], *stock(40, 44)], "restart": FULL[:5]}.get(
        case, [HEAD, *stock(40, 44)]
    )
    pdf.table(second, widths=[60, 160, 110] if case == "columns" else None).page()
    found = tables(pdf, pages=[3, 1] if case == "gap" else None)
    assert len(found) == 2 and found[1].rows == second


def test_a_table_that_says_it_goes_on_joins_from_mid_page(pdf):
    pdf.text(60, 92, "Stock").table(FULL[:5]).text(60, 700, "The notes are part of this table.").page()
    pdf.text(60, 92, "Stock (continued)").table([HEAD, *stock(4, 8)]).page()
    assert [table.rows for table in tables(pdf)] == [FULL[:9]]


def test_a_title_at_the_foot_of_the_previous_page(pdf):
    assert tables(pdf.text(60, 760, "Prices").page().table(FRUIT).page())[0].title == "Prices"


def seam(pdf, upper, lower, sibling=()):
    """The rows from the last of one page on."""
    pdf.table([*FULL[:-1], upper]).page().table([lower, *stock(50, 52)], top=70)
    if sibling:
        pdf.text(60, 290, "Another").table([HEAD, *([label, "1", "2"] for label in sibling)], top=300)
    table = tables(pdf.page())[0]
    assert len(table.row_pages) == len(table.rows) and table.rows[-2:] == stock(50, 52)
    return table.rows[36:-2]


@pytest.mark.parametrize(
    ("upper", "lower", "whole"),
    [
        (
            ["以公允价值计量且其变动", "1.00", ""],
            ["计入损益的资产", "", ""],
            ["以公允价值计量且其变动计入损益的资产", "1.00", ""],
        ),
        (
            ["以公允价值计量且其变动", "", ""],
            ["计入损益的资产", "1", "2"],
            ["以公允价值计量且其变动计入损益的资产", "1", "2"],
        ),
        (["Quinces from the oldest", "5", "6"], ["orchard", "", ""], ["Quinces from the oldest orchard", "5", "6"]),
        (["Fig", "1,234,", "6"], ["", "567.00", ""], ["Fig", "1,234,567.00", "6"]),
    ],
)
def test_layout_mends_a_cut_row(pdf, upper, lower, whole):
    assert seam(pdf, upper, lower) == [whole]


@pytest.mark.parametrize(
    ("upper", "lower"),
    [
        (["短期借款", "", ""], ["应付票据", "", ""]),
        (["以公允价值计量的各资产", "1", "2"], ["流动负债：", "", ""]),
        (["以公允价值计量的各资产", "", ""], ["（二）其他", "", ""]),
        (["以公允价值计量的各资产", "1", "2"], ["应付票据", "3", "4"]),
        (["Quinces from the far field", "5", "6"], ["Nuts", "", ""]),
    ],
)
def test_whole_rows_stay_apart(pdf, upper, lower):
    assert seam(pdf, upper, lower) == [upper, lower]


def test_a_sibling_shows_a_cut_that_layout_does_not(pdf):
    assert seam(pdf, ["递延", "", ""], ["收益", "1", "2"], ["递延收益"]) == [["递延收益", "1", "2"]]


def test_a_sibling_shows_that_a_full_line_is_whole(pdf):
    rows = [["以公允价值计量的各资产", "1", "2"], ["应付票据", "", ""]]
    assert seam(pdf, *rows, [row[0] for row in rows]) == rows


def test_a_full_line_that_ends_as_its_neighbours_do_is_whole(pdf):
    rows = [["以公允价值计量的各损失", "", ""], ["债务重组损失", "", ""]]
    pdf.table([*FULL[:-2], ["处置损失", "1", "2"], rows[0]]).page().table([rows[1], *stock(50, 52)], top=70).page()
    assert tables(pdf)[0].rows[36:38] == rows


def test_parts_join_whose_other_rows_have_other_columns(pdf):
    pdf.table([["Stock", "2031"]], top=82, widths=[50, 280]).table(FULL).page()
    pdf.table(stock(36, 38)).table([["Signed", "Ivo"]], top=136, widths=[280, 50]).page()
    (table,) = tables(pdf)
    assert [[cell for cell in row if cell] for row in table.rows[1:]] == [HEAD, *stock(0, 38), ["Signed", "Ivo"]]
    assert (
        len({row.index(row_of_stock[1]) for row, row_of_stock in zip(table.rows[2:], stock(0, 38), strict=False)}) == 1
    )
