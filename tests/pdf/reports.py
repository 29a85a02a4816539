"""An invented company's statements, as (label, this period's amount). Last period's is twice that."""

BALANCE = [
    ("流动资产：", None), ("货币资金", 1200), ("其他应收款", 300), ("其中：应收利息", 100), ("应收股利", 50),
    ("存货", None), ("流动资产合计", 1500), ("非流动资产：", None), ("固定资产", 2500), ("非流动资产合计", 2500),
    ("资产总计", 4000), ("流动负债：", None), ("短期借款", 900), ("流动负债合计", 900), ("负债合计", 900),
    ("所有者权益：", None), ("股本", 3000), ("减：库存股", 100), ("未分配利润", 200), ("所有者权益合计", 3100),
    ("负债和所有者权益总计", 4000),
]  # fmt: skip
INCOME = [
    ("一、营业收入", 5000), ("减：营业成本", 3000), ("财务费用", -20), ("其中：利息费用", 10), ("利息收入", 30),
    ("加：投资收益", 100), ("信用减值损失（损失以“-”号填列）", -120), ("二、营业利润", 2000), ("加：营业外收入", 40),
    ("三、利润总额", 2040), ("减：所得税费用", 510), ("四、净利润", 1530),
]  # fmt: skip
CASH = [
    ("一、经营活动产生的现金流量：", None), ("销售商品收到的现金", 4000), ("经营活动现金流入小计", 4000),
    ("支付的各项税费", 4300), ("经营活动现金流出小计", 4300), ("经营活动产生的现金流量净额", -300),
    ("五、现金及现金等价物净增加额", -300), ("加：期初现金及现金等价物余额", 1500),
    ("六、期末现金及现金等价物余额", 1200),
]  # fmt: skip
STATEMENTS = {"资产负债表": BALANCE, "利润表": INCOME, "现金流量表": CASH}


def body(items, factors=(1, 2), notes=False):
    def amount(value):
        return f"{value:,.2f}" if value >= 0 else f"({-value:,.2f})"

    return [
        [label, *["五、1" * (i == 1)] * notes, *("" if value is None else amount(value * f) for f in factors)]
        for i, (label, value) in enumerate(items)
    ]


def statement(pdf, title, rows, top=100, **options):
    widths = options.pop("widths", [170] + [330 // (len(rows[0]) - 1)] * (len(rows[0]) - 1))
    pdf.text(250, top - 22, title).text(60, top - 6, "编制单位：青禾科技股份有限公司").text(450, top - 6, "单位：万元")
    return pdf.table(rows, top, left=40, widths=widths, **options)


def report(pdf, notes=False, changes=None, **options):
    """A cover, then a statement a page. The parent's amounts are a tenth of the group's."""
    pdf.text(60, 100, "证券代码：839999").text(300, 100, "证券简称：青禾科技").page()
    for kind, items in STATEMENTS.items():
        for scope, factors in (("合并", (1, 2)), ("母公司", (0.1, 0.2))):
            rows = [["项目", *["附注"] * notes, "本期金额", "上期金额"], *body(items, factors, notes)]
            for row in rows:
                row[-2] = (changes or {}).get((scope, row[0]), row[-2])
            statement(pdf, scope + kind, rows, **options).page()
    return pdf.save()
