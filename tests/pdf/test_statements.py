import pytest

import hf_rtf

from .pages import FRUIT
from .reports import BALANCE, INCOME, body, report, statement

NOW, BEFORE = "年初至报告期末", "上年年初至报告期末"


def amounts(result, name):
    return [(item["名称"], item[NOW], item[BEFORE]) for item in result[name]["项目"]]


@pytest.mark.parametrize("options", [{}, {"notes": True}, {"down": [], "across": [0, 1, -1]}], ids=str)
def test_six_statements_in_the_competitions_shape(pdf, options, caplog):
    result = hf_rtf.extract_statements(report(pdf, **options))
    names = [f"{kind}（{scope}）" for kind in ("资产负债表", "利润表", "现金流量表") for scope in ("合并", "母公司")]
    assert list(result) == ["证券代码", "证券简称", *names]
    assert (result["证券代码"], result["证券简称"], result[names[1]]["单位"]) == ("839999", "青禾科技", "万元")
    items = result[names[0]]["项目"]
    assert items[:2] == [
        {"名称": "流动资产：", "附注": "", NOW: None, BEFORE: None},
        {"名称": "货币资金", "附注": "五、1" if "notes" in options else "", NOW: "1,200.00", BEFORE: "2,400.00"},
    ]
    assert [item["名称"] for item in items] == [label for label, _ in BALANCE]
    assert items[5][NOW] == "0.00" and amounts(result, names[3])[2] == ("财务费用", "-2.00", "-4.00")
    assert not caplog.records


@pytest.mark.parametrize(
    ("label", "page", "totals"),
    [
        ("货币资金", 2, ["流动资产合计"]),
        ("负债合计", 2, ["资产总计", "负债合计"]),
        ("减：库存股", 2, ["所有者权益合计"]),
        ("减：营业成本", 4, ["营业利润"]),
        ("减：所得税费用", 4, ["净利润"]),
        ("支付的各项税费", 6, ["经营活动现金流出小计"]),
        ("加：期初现金及现金等价物余额", 6, ["期末现金及现金等价物余额"]),
    ],
)
@pytest.mark.parametrize("wrong", ["77.00", "1,2 O0"])
def test_a_wrong_amount_fails_its_checks_with_their_page(pdf, caplog, label, page, totals, wrong):
    path = report(pdf, changes={("合并", label): wrong})
    failed = [(c.total, c.page, c.period) for c in hf_rtf.read_report(path).checks if not c.passed]
    assert failed == [(total, page, "this period") for total in totals]
    hf_rtf.extract_statements(path)
    assert len(caplog.messages) == len(totals) and f"page {page}, " in caplog.messages[0]


def test_rounded_amounts_may_differ_by_their_rounding(pdf):
    assert not hf_rtf.read_report(report(pdf, changes={("合并", "货币资金"): "1,200.01"})).problems()


def test_assets_beside_liabilities_with_the_earlier_date_first(pdf):
    rows, dates = body(BALANCE, (2, 1)), ["2030年末", "2031年末"]
    sides = zip(rows[:11], [*rows[11:], [""] * 3], strict=True)
    table = [["资产", *dates, "负债和所有者权益", *dates], *(a + b for a, b in sides)]
    found = hf_rtf.read_report(statement(pdf, "合并资产负债表", table, widths=[100, 60, 60, 110, 60, 60]).save())
    (balance,) = found.statements
    assert [item.name for item in balance.items] == [label for label, _ in BALANCE]
    assert balance.to_pandas().iloc[1].tolist() == ["货币资金", "", 1200, 2400, "万元", 1]
    assert len(found.checks) == 16 and all(check.passed for check in found.checks)
    assert "利润表（合并） was not found" in found.problems()


def test_a_banks_unmarked_parts_are_not_added_twice(pdf):
    items = [("一、营业收入", 70), ("利息净收入", 70), ("利息收入", 100), ("利息支出", -30), ("二、营业支出", 20)]
    rows = [["项目", "2031年", "2030年"], *body([*items, ("三、营业利润", 50), ("四、利润总额", 50)])]
    checks = hf_rtf.read_report(statement(pdf, "合并利润表", rows).save()).checks
    assert {(check.total, check.passed) for check in checks} == {("营业利润", True), ("利润总额", True)}


def test_group_and_parent_in_one_table(pdf):
    head = ["项目", "合并2031年", "合并2030年", "公司2031年", "公司2030年"]
    result = hf_rtf.extract_statements(statement(pdf, "合并及公司利润表", [head, *body(INCOME, (1, 2, 3, 4))]).save())
    assert amounts(result, "利润表（合并）")[0][1:] == ("5,000.00", "10,000.00")
    assert amounts(result, "利润表（母公司）")[0][1:] == ("15,000.00", "20,000.00")


def test_a_third_quarter_report_gives_the_year_to_date(pdf):
    head = ["项目", "本期金额", "上期金额", "年初至报告期期末", "上年年初至报告期"]
    statement(pdf, "3、合并本报告期利润表", [head[:3], *body(INCOME, (7, 8))]).page()
    statement(pdf, "母公司利润表", [head, *body(INCOME, (7, 8, 1, 2))]).page()
    statement(pdf, "5、合并年初到报告期末利润表", [head[:3], *body(INCOME)]).page()
    result = hf_rtf.extract_statements(pdf.save())
    assert amounts(result, "利润表（合并）") == amounts(result, "利润表（母公司）")
    assert amounts(result, "利润表（合并）")[0][1] == "5,000.00"


def test_the_code_and_name_in_a_table_or_else_the_files_name(pdf):
    pdf.table([["股票种类", "股票简称", "股票代码"], ["A股", "青禾科技", "609999"]], top=500)
    path = statement(pdf, "利润表", [["项目", "本期金额", "上期金额"], *body(INCOME)]).save()
    result = hf_rtf.extract_statements(path.rename(path.with_name("000001-远山-年度报告.pdf")))
    assert list(result.items())[:2] == [("证券代码", "609999"), ("证券简称", "青禾科技")]


def test_a_file_without_statements_is_an_error(pdf):
    with pytest.raises(ValueError, match="no table titled"):
        hf_rtf.extract_statements(pdf.text(60, 90, "合并资产负债表项目").table(FRUIT).save())


@pytest.mark.parametrize(
    ("code", "name", "pages", "mended", "failed"),
    [
        ("000002", "万科A", [73, 74, 75, 76, 77, 79], [], []),
        ("000430", "张家界", [70, 73, 75, 78, 79, 81], ["2.可供出售金融资产公允价值变动损益"], []),
        # The filing's own figures do not add up there, and it prints neither code nor name.
        ("000585", "", [9, 12, 14, 17, 18, 21], ["1.重新计量设定受益计划净负债或净资产的变动"], [("营业利润", 17)]),
        ("600519", "贵州茅台", [49, 51, 53, 55, 57, 58], [], []),
    ],
)
def test_real_reports(real_pdfs, code, name, pages, mended, failed):
    found = hf_rtf.read_report(next((real_pdfs / "cn-reports").glob(f"{code}*.pdf")))
    assert (found.code, found.name, [s.table.pages[0] for s in found.statements]) == (code, name, pages)
    assert [c.text for s in found.statements for c in s.table.cells if c.continued and c.text] == mended
    assert len(found.checks) > 90 and [(c.total, c.page) for c in found.checks if not c.passed] == failed
