"""What a cell's words and looks say about its part in a table."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from rag_dialog.knowledge.readers.grid import Cell, Line

SAMPLE = 30
"""Rows that are looked at to tell what a column holds."""
LONGEST_LABEL = 60

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_FIGURE = re.compile(
    rf"(?i)(?:[^\w]{{0,4}}|(?:usd|eur|gbp|rmb|cny|chf|hk|us|a|c)\W{{0,2}}|{_MONTH}\W)"
    rf"\d(?:[\d\W年月日时分]|{_MONTH}|(?<=\d)[et](?=[-+\d]))*+[^\W\d]{{0,3}}\W{{0,2}}"
)
_NO_VALUE = re.compile(r"(?i)\W+|n/?a|n\.a\.|nan|null|none|tb[acd]|x|无|暂无|待定")
_ADDRESS = re.compile(r"\w@\w|://")
_YEAR = re.compile(r"(?:19|20)\d\d(?:年|[-/–]\d{2,4})?\W?")
_ENGLISH_NAMES = (
    "name title item product service model type kind category class group description details "
    "note comment remark value amount price cost fee rate charge quantity qty count number no id "
    "code sku ref date day time hour week month year period duration deadline start end opens "
    "closes phone telephone tel mobile extension ext fax email mail website url address city "
    "country region location place venue site room floor branch department team role position "
    "owner manager contact person employee customer supplier organiser organizer author status "
    "size weight height width length depth colour color capacity unit age gender sex grade level "
    "score term definition meaning field setting parameter feature attribute property task event "
    "subject course company brand material warranty version stock discount salary currency plan"
)
_CHINESE_NAMES = (
    "名称 姓名 品名 名字 标题 项目 产品 商品 型号 规格 类型 类别 分类 内容 说明 描述 备注 数值 "
    "金额 价格 单价 售价 费用 标准 数量 人数 序号 编号 代码 编码 工号 学号 号码 日期 时间 时段 "
    "星期 月份 年份 年度 期限 电话 手机 分机 传真 邮箱 网址 地址 地点 城市 地区 国家 位置 楼层 "
    "部门 科室 单位 职务 职位 岗位 职称 负责人 联系人 方式 客户 供应商 状态 尺寸 尺码 重量 颜色 "
    "容量 面积 年龄 性别 民族 籍贯 学历 专业 等级 成绩 参数 指标 属性 课程 品牌 材质 产地 库存"
)
_NAME = re.compile(
    rf"(?i)(?:^|[\s_./-])(?:{'|'.join(_ENGLISH_NAMES.split())})s?$"
    rf"|(?:{'|'.join(_CHINESE_NAMES.split())})$"
)
_REMARK = re.compile(r"\s?[(（\[].*|[\s.:：*]+$|(?<=[\u4e00-\u9fff])\s+", re.DOTALL)
_TOTAL = re.compile(r"(?i)(?:grand |sub-? ?)?totals?\b|sum$|average$|[合总共小] *计|平均$")
_SENTENCE = re.compile(r"[。！？；]|[.!?]$")


def is_figure(cell: Cell) -> bool:
    """A number, amount, date or time."""
    return cell.number or (len(cell.text) <= 40 and bool(_FIGURE.fullmatch(cell.text)))


def is_word(cell: Cell) -> bool:
    """Neither a figure nor a mark for a missing one."""
    return not is_figure(cell) and not _NO_VALUE.fullmatch(cell.text)


def is_datum(cell: Cell) -> bool:
    """Of a sort that seldom heads a column."""
    return is_figure(cell) or len(cell.text) > 200 or bool(_ADDRESS.search(cell.text))


def is_name(cell: Cell) -> bool:
    """Whether it ends as the names of columns and of a form's fields often do."""
    if len(cell.text) > LONGEST_LABEL:
        return False
    bare = _REMARK.sub("", cell.text)
    return bare.count(" ") <= 2 and bool(_NAME.search(bare))


def is_total(line: Line) -> bool:
    return any(_TOTAL.match(line.cells[column].text) for column in line.starts[:2])


def is_sentence(text: str) -> bool:
    return bool(_SENTENCE.search(text)) and (text.count(" ") > 3 or not text.isascii())


def has_colon(cell: Cell) -> bool:
    return cell.text.endswith((":", "："))


def shape(cell: Cell) -> str:
    """Cells of one column tend to have one shape."""
    if _YEAR.fullmatch(cell.text):
        return "year"
    if is_figure(cell):
        return re.sub(r"[\d.,\s()]|^-", "", re.sub(r"(?i)[a-z]+", "a", cell.text)) or "number"
    return "address" if _ADDRESS.search(cell.text) else "word"


def stands_out(cells: Sequence[Cell], others: Sequence[Cell]) -> bool:
    """Whether these are bold, or have a fill, as most of the others are not."""
    if not cells or not others:
        return False
    if share(cell.bold for cell in cells) > 0.7 and share(cell.bold for cell in others) <= 0.5:
        return True
    fills = {cell.fill for cell in cells}
    return "" not in fills and share(cell.fill in fills for cell in others) < 0.25


def figure_columns(lines: Sequence[Line]) -> set[int]:
    votes: Counter[int] = Counter()
    for line in lines[:SAMPLE]:
        for column in () if line.lone else line.starts:
            votes[column] += is_figure(line.cells[column]) - is_word(line.cells[column])
    return {column for column, vote in votes.items() if vote > 0}


def share(tests: Iterable[object]) -> float:
    results = list(map(bool, tests))
    return sum(results) / len(results) if results else 0
