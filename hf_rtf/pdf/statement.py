"""Reads one table as a Chinese balance sheet, income statement or cash flow statement."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import regex

from .table import Table

if TYPE_CHECKING:
    import pandas

BALANCE, INCOME, CASH = KINDS = "资产负债表", "利润表", "现金流量表"
GROUP, PARENT = SCOPES = "合并", "母公司"

_TITLE = regex.compile(
    r"[(（]?[\d一二三四五六七八九十.]*[、.．)）]?(\d{4}年度?)?(未经审计)?(?<scope>(合并|母公司|公司|本公司|银行|[及和与、])*)"
    r"(?<period>本报告期|年初[到至]报告期期?末)?(?<kind>资产负债表|利润表|损益表|现金流量表)(?<note>[(（].*[)）])?([\d年月日度—–至-]+)?"
)
_MARKS = {
    BALANCE: "资产(总|合)计",
    INCOME: "净利润|净亏损|利润总额",
    CASH: "经营活动",
}  # what such a table must mention
_UNIT = regex.compile(r"(?:单位(?:[:：]|均?为[:：]?)|人民币)(?:人民币)?((?:百万|千万|[十百千万亿])?(?:美元|港元|元))")
_AMOUNT = regex.compile(r"(?<sign>[-−－–(（])?(?<digits>\d[\d,，]*(\.\d+)?)[)）]?")
_BLANK = regex.compile(r"[-−－–—/\\]*|不适用")
_LABEL_HEAD = regex.compile(r"项目|资产|负债[及和与].*权益.*")
_PERIOD_HEAD = regex.compile(r"\d{4}|[期年][末初]|[本上][期年]|金额|余额|发生额")
_EARLIER = regex.compile(r"上[期年]|[期年]初(?![至到])|去年")
_YEAR_TO_DATE = regex.compile(r"年初[至到]|1[-—–－至](9|6)月|前三季度|九个月|累计")


@dataclass
class Item:
    """A line of a statement. `amounts` are this period's and the last's, as printed but for the sign; "" if blank."""

    name: str
    note: str
    amounts: tuple[str, str]
    page: int

    @property
    def is_heading(self) -> bool:
        return not any(self.amounts) and bool(
            regex.search(r"[:：]$|活动产生的现金流量$|^(非?流动)?(资产|负债)$", self.name)
        )

    def value(self, period: int) -> Decimal | None:
        """None if blank, or not a number."""
        amount = self.amounts[period]
        return Decimal(amount.replace(",", "")) if _AMOUNT.fullmatch(amount) else None


@dataclass
class Statement:
    kind: str
    scope: str
    unit: str
    items: list[Item]
    table: Table

    @property
    def name(self) -> str:
        return f"{self.kind}（{self.scope}）"

    def rows(self) -> list[list[Any]]:
        """A header, then each item with its amounts as numbers (None if blank) and its page."""
        rows: list[list[Any]] = [["名称", "附注", "年初至报告期末", "上年年初至报告期末", "单位", "页码"]]
        for item in self.items:
            amounts = [
                text or None if (value := item.value(i)) is None else value for i, text in enumerate(item.amounts)
            ]
            rows.append([item.name, item.note, *amounts, self.unit, item.page])
        return rows

    def to_pandas(self) -> "pandas.DataFrame":
        import pandas

        header, *rows = self.rows()
        return pandas.DataFrame(rows, columns=header)

    def to_dict(self) -> dict[str, Any]:
        """As in the CCKS 2019 competition, where a heading's amounts are null and a blank amount is zero."""
        items = []
        for item in self.items:
            now, before = (None if item.is_heading else amount or "0.00" for amount in item.amounts)
            items.append({"名称": item.name, "附注": item.note, "年初至报告期末": now, "上年年初至报告期末": before})
        return {"单位": self.unit, "项目": items}


def _title_of(table: Table) -> regex.Match[str] | None:
    """The statement's title, above the table or in its first rows. That of a quarter alone does not count."""
    for line in [*(cell for row in table.first_rows(2) for cell in row[:1]), *reversed(table.above)]:
        if title := _TITLE.fullmatch(line.replace(" ", "")):
            return None if title["period"] == "本报告期" else title
    return None


def statements_in(table: Table) -> Iterator[Statement]:
    """One for most tables with a statement's title; two where group and parent stand side by side."""
    if (title := _title_of(table)) is None:
        return
    rows = table.rows
    start = next(
        (i for i, row in enumerate(rows[:6]) if sum(bool(_PERIOD_HEAD.search(cell)) for cell in row[1:]) > 1), None
    )
    if start is None:
        return
    kind = INCOME if title["kind"] == "损益表" else title["kind"]
    if not any(regex.search(_MARKS[kind], cell) for row in rows for cell in row):
        return
    while start + 1 < len(rows) and not rows[start + 1][0] and any(rows[start + 1]):
        start += 1
    heads = [name.replace(" ", "") for name in table.column_names(start + 1)]
    unit = _UNIT.search("|".join([*reversed(table.above), *heads]).replace(" ", ""))
    labels = [0, *(i for i, head in enumerate(heads) if i > 2 and _LABEL_HEAD.fullmatch(head) and kind == BALANCE)]
    halves = [range(a, b) for a, b in zip(labels, [*labels[1:], len(heads)], strict=True)]

    named = title["scope"] + (title["note"] or "")
    scopes = [GROUP] * ("合并" in named) + [PARENT] * bool(regex.search("公司|银行", named))
    if not scopes:  # a company without subsidiaries has only its own
        scopes = list(SCOPES) if any(regex.search("合并|集团", head) for head in heads) else [PARENT]
    for scope in scopes:
        items = []
        for half in halves:
            note = next((i for i in half[1:] if regex.search("附注|注释", heads[i])), None)
            columns = [i for i in half[1:] if i != note and _PERIOD_HEAD.search(heads[i]) and "行次" not in heads[i]]
            if len(scopes) > 1:
                columns = _of_scope(columns, heads, scope)
            if periods := _periods(columns, heads):
                for row, page in zip(rows[start + 1 :], table.row_pages[start + 1 :], strict=True):
                    amounts = _amount(row[periods[0]]), _amount(row[periods[1]])
                    if row[half[0]] or any(amounts):
                        items.append(Item(row[half[0]], "" if note is None else row[note], amounts, page))
        if items:
            yield Statement(kind, scope, unit[1] if unit else "", items, table)


def _of_scope(columns: list[int], heads: list[str], scope: str) -> list[int]:
    group = [i for i in columns if regex.search("合并|集团", heads[i])] or columns[: len(columns) // 2]
    return [i for i in columns if (i in group) == (scope == GROUP)]


def _periods(columns: list[int], heads: list[str]) -> list[int] | None:
    """The columns of this period and of the last. A third-quarter report also has the quarter's own."""
    to_date = [i for i in columns if _YEAR_TO_DATE.search(heads[i])]
    columns = to_date if len(to_date) > 1 else columns

    def age(column: int) -> tuple[bool, list[int]]:
        date = regex.search(r"((?:19|20)\d\d)(?:[年./-](\d+)[月./-]\d)?", heads[column])
        return bool(_EARLIER.search(heads[column])), [-int(part or 0) for part in date.groups()] if date else []

    return sorted(columns, key=age)[:2] if len(columns) > 1 else None


def _amount(text: str) -> str:
    text = text.replace(" ", "")
    if number := _AMOUNT.fullmatch(text):
        return "-" * bool(number["sign"]) + number["digits"].replace("，", ",")
    return "" if _BLANK.fullmatch(text) else text
