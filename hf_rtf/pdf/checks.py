"""The arithmetic that a Chinese financial statement must satisfy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

import regex

from .statement import BALANCE, CASH, INCOME, Item, Statement

_PERIODS = ("this period", "last period")
_EQUITY = "(所有者|股东)权益[合总]计"
_OPERATING, _NET = "营业(利润|亏损)", "净(利润|亏损)"
_INCREASE = "现金及现金等价物的?净(增加|减少|变动)额?"
_ACTIVITIES = ("经营活动", "投资活动", "[筹融]资活动")
_NET_FLOW = "{}(产生|使用|所用)的现金(流量)?净额"

# A total and its terms, as patterns of their plain names. "-" subtracts a term, and "?" lets it be absent.
_FORMULAS = {
    BALANCE: [
        ("资产[总合]计", ["负债[合总]计", _EQUITY]),
        ("负债[和及与](所有者|股东)权益[总合]计", ["资产[总合]计"]),
        ("资产[总合]计", ["流动资产合计", "非流动资产合计"]),
        ("负债[合总]计", ["流动负债合计", "?非流动负债合计"]),
        (_EQUITY, ["归属于.*权益(合计|小计)?", "?少数股东权益"]),
    ],
    INCOME: [
        ("(利润|亏损)总额", [_OPERATING, "?营业外收入", "?-营业外支出"]),
        (_NET, ["(利润|亏损)总额", "?-所得税(费用)?"]),
        (_NET, ["归属于.*净(利润|亏损)", "?少数股东损益"]),
        ("综合(收益|亏损)总额", [_NET, "?其他综合收益(的?税后净额)?"]),
    ],
    CASH: [
        *((_NET_FLOW.format(a), [f"?{a}现金流入小计", f"?-{a}现金流出小计"]) for a in _ACTIVITIES),
        (_INCREASE, [*(f"?{_NET_FLOW.format(a)}" for a in _ACTIVITIES), "?汇率变动对现金.*影响额?"]),
        ("[期年]末现金及现金等价物余额", ["[期年]初现金及现金等价物余额", _INCREASE]),
    ],
}
_SUBTOTAL = regex.compile(f"非?流动(资产|负债)合计|.*现金流[入出]小计|归属于.*权益合计|{_EQUITY}")
# Of a list that starts with "其中", only the first line says so. These follow it, after the line in the pattern.
_FOLLOWERS = {
    "应收股利": "应收利息",
    "应付股利": "应付利息",
    "应收账款": "应收票据",
    "应付账款": "应付票据",
    "永续债": "优先股",
    "利息收入": "利息费用|利息支出",
    "以摊余成本计量的金融资产终止确认收益": ".*",
}
Term = tuple[int, Item]


@dataclass(frozen=True)
class Check:
    """That `total`, printed on `page`, equals `formula`."""

    statement: str
    period: str
    total: str
    formula: str
    page: int
    printed: Decimal | None
    computed: Decimal | None  # None if a term is not a number
    passed: bool

    def __str__(self) -> str:
        where = f"page {self.page}, {self.statement}, {self.period}"
        if self.printed is None or self.computed is None:
            return f"{where}: {self.total} or one of {self.formula} is not a number"
        return f"{where}: {self.total} is {self.printed:,}, and {self.formula} is {self.computed:,}"


def check(statement: Statement) -> list[Check]:
    """Every check that the statement has the lines for, in both periods."""
    items = statement.items
    sums = [*_formulas(statement), *(_income_sums(items) if statement.kind == INCOME else _subtotals(items))]
    checks = []
    for period, period_name in enumerate(_PERIODS):
        for total, terms in sums:
            terms = [(sign, item) for sign, item in terms if item.amounts[period]]
            if not terms and not total.amounts[period]:
                continue
            printed = total.value(period) if total.amounts[period] else Decimal(0)
            values = [(sign, value) for sign, item in terms if (value := item.value(period)) is not None]
            computed, passed = None, False
            if printed is not None and len(values) == len(terms):
                # Each figure may be rounded, unless all are in cents. Some reports print deductions as negative.
                places = max(-int(value.as_tuple().exponent) for value in [printed, *(v for _, v in values)])
                slack = (
                    0 if places == 2 and statement.unit in ("元", "") else Decimal(len(values) + 1).scaleb(-places) / 2
                )
                computed = sum((sign * value for sign, value in values), Decimal(0))
                passed = abs(computed - printed) <= slack or (
                    _has_signed_deductions(statement, period) and abs(sum(v for _, v in values) - printed) <= slack
                )
            formula = " ".join(f"{'+' if sign > 0 else '-'} {_plain(item)}" for sign, item in terms).removeprefix("+ ")
            checks.append(
                Check(statement.name, period_name, _plain(total), formula or "0", total.page, printed, computed, passed)
            )
    return checks


def _plain(item: Item) -> str:
    """An item's name without its number, its "加：" or the like, and its remarks."""
    name = regex.sub(r"[(（][^()（）]*[)）]|[\s*△▲#☆]", "", item.name)
    return regex.sub(
        r"^([一二三四五六七八九十\d]+[、.．])?((加|减|其中)[:：])?|[:：]$|/.*?(?=的现金|总额|额|$)", "", name
    )


def _find(items: Sequence[Item], pattern: str) -> int | None:
    """The first line of that name, or the first with an amount if there are several."""
    found = [i for i, item in enumerate(items) if regex.fullmatch(pattern, _plain(item))]
    return min(found, key=lambda i: not any(items[i].amounts), default=None)


def _has_signed_deductions(statement: Statement, period: int) -> bool:
    costs = [
        item
        for item in statement.items
        if regex.fullmatch("库存股|营业总?成本|管理费用|经营活动现金流出小计", _plain(item))
    ]
    return any(item.amounts[period].startswith("-") for item in costs)


def _formulas(statement: Statement) -> Iterator[tuple[Item, list[Term]]]:
    items = statement.items
    for total_name, names in _FORMULAS[statement.kind]:
        total, found = _find(items, total_name), [(name, _find(items, name.lstrip("?-"))) for name in names]
        terms = [(-1 if "-" in name[:2] else 1, items[i]) for name, i in found if i is not None]
        if total is not None and terms and all(i is not None or name[0] == "?" for name, i in found):
            yield items[total], terms


def _main_items(items: Sequence[Item]) -> Iterator[Item]:
    """Those that are not a part of the line above them."""
    part_of = None
    for item in items:
        name = _plain(item)
        if item.name.startswith("其中") or (
            part_of and name in _FOLLOWERS and regex.fullmatch(_FOLLOWERS[name], part_of)
        ):
            part_of = name
        else:
            part_of = None
            yield item


def _subtotals(items: Sequence[Item]) -> Iterator[tuple[Item, list[Term]]]:
    """Each subtotal is the sum of the lines since the last heading or total."""
    start = 0
    for i, item in enumerate(items):
        name = _plain(item)
        if _SUBTOTAL.fullmatch(name) and not (i and regex.fullmatch("少数股东权益", _plain(items[i - 1]))):
            terms = [(-1 if term.name.startswith("减") else 1, term) for term in _main_items(items[start:i])]
            if terms:
                yield item, terms
        if item.is_heading or regex.search("[合总小]计$|活动.*净额$(?<!现金净额)", name):
            start = i + 1


def _income_sums(items: Sequence[Item]) -> Iterator[tuple[Item, list[Term]]]:
    """Operating profit from the lines above it, where "加：" and "减：" each hold until the next of them."""
    end, revenue, cost = (_find(items, name) for name in (_OPERATING, "营业总?收入", "营业总成本|营业总?支出"))
    if end is None or revenue is None:
        return
    if any(_plain(item).endswith("净收入") for item in items[:end]):  # a bank does not mark which lines are parts
        if cost is not None:
            yield items[end], [(1, items[revenue]), (-1, items[cost])]
        return
    gains = next((i for i in range(revenue, end) if items[i].name.startswith("加")), end)
    terms, sign, start = [(1, items[revenue])], -1, revenue + 1
    if cost is not None and revenue < cost < gains:
        for total, parts in ((revenue, items[revenue + 1 : cost]), (cost, items[cost + 1 : gains])):
            if parts:
                yield items[total], [(_cost_sign(item), item) for item in (parts[0], *_main_items(parts[1:]))]
        terms, start = [*terms, (-1, items[cost])], gains
    elif regex.fullmatch("营业收入", _plain(items[start])):
        start += 1
    for item in _main_items(items[start:end]):
        sign = {"加": 1, "减": -1}.get(item.name[:1], sign)
        terms.append((sign * _cost_sign(item) if sign < 0 else sign, item))
    yield items[end], terms


def _cost_sign(item: Item) -> int:
    """A loss that is printed as negative, and says so, adds to costs."""
    return -1 if "损失以" in item.name else 1
