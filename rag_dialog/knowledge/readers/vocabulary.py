"""The English and Chinese words by which the parts of tables and decks are told."""

import re

# The names of columns and fields, and the cells of a sheet
_ENGLISH_NAMES = (
    "name title item product service model type kind category class group description details "
    "note comment remark value amount price cost fee rate charge quantity qty count number no id "
    "code sku ref date day time hour week month year period duration deadline start end opens "
    "closes phone telephone tel mobile extension ext fax email mail website url address city "
    "country region location place venue site room floor branch department team role position "
    "owner manager contact person employee customer supplier organiser organizer author status "
    "size weight height width length depth colour color capacity unit age gender sex grade level "
    "score term definition meaning field setting parameter feature attribute property task event "
    "subject course company brand material warranty version stock discount salary currency plan "
    "surname office"
)
_CHINESE_NAMES = (
    "名称 姓名 品名 名字 标题 项目 产品 商品 型号 规格 类型 类别 分类 内容 说明 描述 备注 数值 "
    "金额 价格 单价 售价 费用 标准 数量 人数 序号 编号 代码 编码 工号 学号 号码 日期 时间 时段 "
    "星期 月份 年份 年度 期限 电话 手机 分机 传真 邮箱 网址 地址 地点 城市 地区 国家 位置 楼层 "
    "部门 科室 单位 职务 职位 岗位 职称 负责人 联系人 方式 客户 供应商 状态 尺寸 尺码 重量 颜色 "
    "容量 面积 年龄 性别 民族 籍贯 学历 专业 等级 成绩 参数 指标 属性 课程 品牌 材质 产地 库存 "
    "责任人 周期"
)
_NAME = re.compile(
    rf"(?i)(?:^|[\s_./-])(?:{'|'.join(_ENGLISH_NAMES.split())})s?$"
    rf"|(?:{'|'.join(_CHINESE_NAMES.split())})$"
)
_REMARK = re.compile(r"\s?[(（\[].*|[\s.:：*]+$|(?<=[\u4e00-\u9fff])\s+", re.DOTALL)
NO_VALUE = re.compile(r"(?i)\W+|n/?a|n\.a\.|nan|null|none|tb[acd]|x|无|暂无|待定")
TOTAL = re.compile(r"(?i)(?:grand |sub-? ?)?totals?\b|sum$|average$|[合总共小] *计|平均$")
SUBTOTAL = re.compile(r"(?i)sub|小")
OWN_VALUE = re.compile(r"(?i)\b(?:id|sku|code|notes?|remarks?|comments?|flag)\b|备注|编[号码]")
"""Columns whose empty cells take nothing from the cell above."""
NOTE = re.compile(
    r"(?i)[*†‡※]|(?:notes?|source|n\.?b\.?)\b|备?注[:：\d]|说明|[^:：]{1,20}[:：] ?\D"
)
UNIT = re.compile(
    r"(?i)[(（\[].{1,20}[)）\]]|[%‰$€£¥]|°[cf]|[kmcµ]?[gmlsw]|k?wh|[km]?[bv]|min|h|hrs?|hours|days"
    r"|pcs|usd|eur|gbp|\w{1,3}/\w{1,3}|[千万亿]?(?:元|吨|人|米|克|件|个|天)|公斤|小时|分钟"
)
VALUE_COLUMN = re.compile(r"(?i)values?|details?|内容|值|信息")
LABELS_BELOW = re.compile(
    r"(?i)(?:feature|attribute|parameter|spec|specification|property|field|metric|measure"
    r"|indicator|setting)s?|项目|参数|指标|属性|功能"
)
"""In the corner, these say that the labels below are the rows of an upright table."""
NAME_COLUMN = re.compile(
    r"(?i)(?<![a-z])(?:(?:sur|fore|first|last)?name|title)$|名称|[姓品书课]名|名字|标题"
)
SCALE_NAME = re.compile(
    r"(?i)(?:uk|usa?|eur?|au|jp|cn)(?: \w+)?|(?:\w+ )?sizes?|qty|quantity|copies|.{,3}码|数量"
)
"""Before figures that rise, these suggest a header."""
SERIAL_COLUMN = re.compile(r"(?i)(?:#|no\.?|s/n|id|index|[序编]号)?")
YES_OR_NO = ("true", "false", "yes", "no", "是", "否")

# The lines around a table
QUALIFIES = re.compile(
    r"(?i)^\W*(?:notes?\W+)?(?:all\b|units?\b|in\b|valid\b|effective\b|as (?:of|at)\b"
    r"|(?:prices|figures|amounts|rates|fees|times|values|costs) (?:are|in|per|do|shown|ex|valid))"
    r"|\b(?:vat|gst|(?:in|ex)clud\w+ tax|in (?:thousands|millions))\b"
    r"|单位[:：]|含税|[均皆][为含不以按]|以上|所有|有效期"
)
"""A note that holds for every row."""
UNIT_LABEL = re.compile(r"(?i)(?:units?|currency|单位)\W*$")
UNIT_NOTE = re.compile(r"\W*单位")
DATED = re.compile(r"(?i)\b(?:updated|revised|printed|issued|prepared)\b|更新|日期|制表")
UNNAMED_SHEET = re.compile(
    r"(?i)(?:(?:work)?sheet|table|tabelle|feuil(?:le)?|hoja|foglio|blad|planilha|лист|page|data"
    r"|工作表|表格?|シート)?[\W\d_]{0,3}(?: ?\(\d+\))?"
)

# A document's table of two columns
COLUMN_NAME = re.compile(
    r"(?i)(?:value|description|detail|meaning|definition|answer|note|comment|default|price|fee"
    r"|cost|amount|specification|action|example)s?|.{,4}(?:值|说明|描述|内容|含义|备注|价格|费用|金额)"
)
FIELD_NAME = re.compile(
    r"(?i)(?:\w+ )?(?:name|address|(?:tele)?phone|e-?mail|date|owner|author|status|department"
    r"|location|contact|version)|.{,4}(?:姓名|名称|地址|电话|邮箱|日期|负责人|部门|地点|联系人)"
)
ORGANISATION = re.compile(r"(?i)(?: (?:ltd|limited|inc|llc|plc|gmbh)\.?|..(?:公司|集团))$")
WEEKDAY = re.compile(
    r"(?i)(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:days?)?\b.{,15}"
    r"|(?:周|星期)[一二三四五六日天].{,5}"
)

# An FAQ
ASKS = re.compile(
    r"(?i)[?？]|^(?:how|what|when|where|who|why|which|can|do|does|is|are)\b"
    r"|[吗呢]|怎[么样]|如何|什么|哪|多[少久]|是否|能否"
)
ANSWER_COLUMN = re.compile(r"(?i)answer|答案|回答|解答")
QUESTION_COLUMN = re.compile(r"(?i)question|faq|标准问|常见问")
ID_COLUMN = re.compile(r"(?:\b|_)(?:id|no|number)\b|[编序]号|^#$", re.IGNORECASE)
FAQ_COLUMNS = {
    "question": "question, standard question, question text, faq, query, q, "
    "问题, 标准问, 标准问题, 标准问法, 常见问题, 问题标题, 问题描述, 用户问题, "
    "提问, 问句, 问, 問題, 問",
    "answer": "answer, standard answer, answer text, response, reply, solution, a, "
    "答案, 标准答案, 回答, 回复, 答复, 解答, 答案内容, 回复内容, 参考答案, "
    "解决方案, 答, 回覆, 答覆",
    "similar": "similar question, similar wording, similar, alternative question, "
    "alternate question, alternative, variant, paraphrase, "
    "相似问, 相似问题, 相似问法, 扩展问, 扩展问题, 其他问法, 相似問",
    "category": "category, topic, section, group, "
    "分类, 类别, 类目, 问题分类, 问题类型, 一级分类, 所属分类, 主题, 分類, 類別",
}
"""Of two columns for one purpose, the one whose name comes first here is preferred."""

# A slide's title
_GOES_ON = r"cont(?:inued|['’]?d)?\.?|[续續][表页]?|接上页"
CONTINUED = re.compile(
    rf"(?i)(?:[(（\[](?:{_GOES_ON}|\d ?(?:/|of) ?\d)[)）\]]|(?<!\w)(?:{_GOES_ON})…?)$"
)


def is_column_name(text: str) -> bool:
    """Whether it ends as the names of columns and of a form's fields often do."""
    bare = _REMARK.sub("", text)
    return bare.count(" ") <= 2 and bool(_NAME.search(bare))
