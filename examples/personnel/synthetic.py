"""Write synthetic personnel announcements: invented people and firms in model-written templates.

python examples/personnel/synthetic.py synthetic.jsonl [COUNT]

They teach the form of an announcement, not its variety. Your own labelled announcements make a better model.
"""

import json
import random
import re
import sys

from hf_rtf.data.personnel import FIELDS, RESIGNATION, STAYS, SUCCESSION

SURNAMES = [*"赵钱孙李周吴郑王冯陈蒋沈韩杨秦许何吕张孔曹严金魏陶谢邹柏潘范彭鲁马方任袁唐薛雷贺罗高林董", "欧阳", "司徒"]
GIVEN = "伟芳娜敏静丽磊军洋勇艳杰娟涛明超霞刚桂英华玉萍红玲辉鹏宇浩凯晨欣怡博文建国海波春晓东峰立新德成永庆"
FIRM_WORDS = "恒泰瑞丰华源盛达宏远锦程新航天润嘉禾"
TRADES = ["科技", "药业", "电气", "实业", "能源", "传媒", "银行", "环保"]
POSTS = """
董事长 副董事长 董事 独立董事 执行董事 监事 职工监事 监事会主席 总经理 副总经理 常务副总经理 总裁 副总裁 财务总监
财务负责人 董事会秘书 总工程师 总会计师 证券事务代表 内审负责人 首席运营官 审计委员会委员 战略委员会主任委员 工会主席
""".split()  # noqa: SIM905
REASONS = """
个人原因 工作原因 身体原因 年龄原因 健康原因 家庭原因 工作调动 工作调整 工作需要 到龄退休 任期届满 另有任用
个人职业规划 股东单位人事安排 已达法定退休年龄 连续任职满六年 个人事务繁忙 工作岗位调整原因
""".split()  # noqa: SIM905
# A field in braces is an argument; in angle brackets it is only mentioned. A and B leave, C comes; with a small
# letter it is their form of address. P and Q are posts, K those that A keeps, R and S reasons.
RECEIPTS = ["", "<F>董事会<T>接到<A><a>递交的辞呈。", "<T>，<F>收到了<P><A><a>的辞职申请，", "<F>监事会日前获悉，"]
ONE_LEAVES = [
    "{A}{a}因{R}请求辞去{P}一职。",
    "因{R}，{A}{a}提出不再担任本公司{P}。",
    "{A}{a}由于{R}，自愿辞去所任的{P}职务，",
    "鉴于{R}，{A}{a}决定辞任公司{P}、{Q}职务。",
    "{A}{a}称，出于{R}等考虑，现申请辞去其担任的{P}及{Q}等职务。",
    "公司{P}{A}{a}因{R}于<T>提出辞职。",
    "{A}{a}向董事会请辞{P}职务。",
]
TWO_LEAVE = {
    "{A}{a}、{B}{b}均因{R}请求辞去公司{P}职务。": ["AaRP", "BbRP"],
    "因{R}，{A}{a}与{B}{b}不再担任{P}和{Q}。": ["AaRPQ", "BbRPQ"],
    "{A}{a}因{R}辞去{P}职务；{B}{b}因{S}辞去{Q}职务。": ["AaRP", "BbSQ"],
    "由于{R}，{A}{a}请辞{P}，{B}{b}请辞{Q}。": ["AaRP", "BbRQ"],
}
AFTERWARDS = ["", "离任后<A><a>不在公司任职。", "此后<A><a>将继续担任公司{K}。", "<A><a>卸任后仍任{K}、{L}职务。"]
ASIDES = [
    "该辞呈自送达之日起生效。",
    "<A><a>未持有本公司股份。",
    "董事会感谢<A><a>担任<P>期间的付出。",
    "公司将按规定尽快补选<P>。",
    "在新任<P>到任前，<A><a>将照常履职。",
    "独立董事对此发表了同意的意见。",
    "上述变动不影响公司的日常经营。",
]
ARRIVALS = [
    "经<T>召开的董事会审议，决定聘任{C}{c}为公司{N}。",
    "会议推举{C}{c}出任{N}，任期至本届届满。",
    "{N}一职由{C}{c}接任。",
    "经股东提名，拟补选{C}{c}担任本公司{N}。",
]
(NAME, SEX, POST, REASON), NEW = FIELDS[RESIGNATION], FIELDS[SUCCESSION]
ROLES = dict(zip("ABabPQRSKLCcN", [NAME, NAME, SEX, SEX, POST, POST, REASON, REASON, STAYS, STAYS, *NEW], strict=True))


def _values(rng):
    values = {letter: rng.choice(SURNAMES) + "".join(rng.sample(GIVEN, rng.choice([1, 2, 2]))) for letter in "ABC"}
    values |= {letter: rng.choice(["先生", "女士"]) for letter in "abc"}
    values |= zip("PQKLRS", rng.sample(POSTS, 4) + rng.sample(REASONS, 2), strict=True)
    if rng.random() < 0.2:
        values["P"] = f"第{rng.choice('二三四五七八九')}届{'监' if '监事' in values['P'] else '董'}事会{values['P']}"
    short = "".join(rng.sample(FIRM_WORDS, 2)) + rng.choice(TRADES)
    date = f"{rng.randint(2010, 2024)}年{rng.randint(1, 12)}月{rng.randint(1, 28)}日"
    heading = f"证券代码：{rng.randrange(700000):06}证券简称：{short}\n\n关于{values['P']}变动的公告\n\n"
    return values | {"N": values["P"], "F": rng.choice([f"{short}股份有限公司", "本公司"]), "T": date, "H": heading}


def announcement(rng):
    if rng.random() < 0.3:
        leaving, resignations = rng.choice(list(TWO_LEAVE.items()))
    else:
        leaving, resignations = rng.choice(ONE_LEAVES) + rng.choice(AFTERWARDS), ["AaRPQKL"]
    parts = [rng.choice(["", "", "<H>"]), rng.choice(RECEIPTS), leaving, *rng.sample(ASIDES, rng.randint(0, 2))]
    template = "".join([*parts, rng.choice(ARRIVALS) if rng.random() < 0.45 else ""])
    values, text, arguments = _values(rng), "", {}
    for label, mention, plain in re.findall(r"\{(\w)\}|<(\w)>|([^{<]+)", template):
        piece = plain or values[label or mention]
        if label:
            arguments[label] = {"role": ROLES[label], "text": piece, "span": [len(text), len(text) + len(piece)]}
        text += piece
    records = [
        {"type": type_, "arguments": [arguments[letter] for letter in letters if letter in arguments]}
        for type_, letters in [*((RESIGNATION, letters) for letters in resignations), (SUCCESSION, "CcN")]
    ]
    return {"text": text, "records": [record for record in records if record["arguments"]]}


if __name__ == "__main__":
    rng = random.Random(0)
    with open(sys.argv[1], "w", encoding="utf-8") as file:
        for _ in range(int(sys.argv[2]) if sys.argv[2:] else 400):
            print(json.dumps(announcement(rng), ensure_ascii=False), file=file)
