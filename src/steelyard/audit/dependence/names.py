"""What a column's name says that it is, for where its values cannot tell."""

import re

_TAIL = r" ?(?:id|no|nr|num|number|code|name|abb|fips?|key)?$"
_CHINESE_TAIL = r"(?:编号|编码|代码|名称|姓名|号|名| ?id)?$"


def _one_of(english: str, chinese: str) -> re.Pattern[str]:
    """Match a name that ends in one of these words, or in its number or code."""
    english, chinese = ("|".join(words.split()) for words in (english, chinese))
    return re.compile(rf"(?<![a-z])(?:{english}){_TAIL}|(?:{chinese}){_CHINESE_TAIL}")


# People, of whom the next file will have others.
PERSON = _one_of(
    "subject subj patient participant respondent respond person individual user customer client "
    "shopper buyer member student pupil child mother family household hh employee worker author "
    "speaker driver borrower donor",
    "患者 病人 受试者 被试 受访者 用户 客户 顾客 会员 学生 员工 家庭 住户 作者 昵称 姓名",
)
DOCUMENT = _one_of(
    "doc document file filename article report contract conversation dialog(?:ue)? thread ticket",
    "文档 文件 文章 报告 合同 病历 对话 工单",
)
# Places and products, which the next file will have too.
RECURRING = _one_of(
    "city town state province prefecture county country nation region district borough zone zip "
    "postcode neighbou?rhood place location suburb store shop branch outlet warehouse station "
    "airport route market brand product sku item category department dept sector industry "
    "model ticker symbol series",
    "城市 省份? 州 县 区域? 国家 板块 商圈 店铺? 网点 仓库 站点? 线路 市场 渠道 品牌 商品 产品 "
    "型号 品类 类别 部门 行业 股票",
)
_WORDS_IN_ID = "paid|acid|fluid|liquid|lipid|valid|solid|covid|grid|hybrid|humid|roid|\\b[abkm]id"
ID = re.compile(rf"^(?!.*(?:{_WORDS_IN_ID})$).*id$|编号$")
CODE = re.compile(rf"{ID.pattern}|(?:nr|(?<![a-z])no|code|号|编码|代码)$")
# Dates that describe a thing, and do not say when its row was recorded.
ORIGIN = re.compile(
    "birth|born|dob|built|baujahr|found|manufactur|model|releas|vintage|出生|生日|建成|建造|成立|上市"
)

YEAR = _one_of("(?<!of.)year yr", "年 年份 年度")
PART_OF_A_YEAR = _one_of("quarter qtr week wk (?:week|day).?of.?year doy yday", "季度 周 周次")
MONTH = _one_of("month mnth mon mo month.of.year", "月 月份")
DAY = _one_of("day day.of.month dom mday", "日 天")
HOUR = _one_of("hour hr", "时")
MINUTE = _one_of("minute min", "分 分钟")
PERIOD = _one_of("time t period trend", "时间 期 期数")


def says(name: str, *meanings: re.Pattern[str]) -> bool:
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().casefold()
    return any(meaning.search(words) for meaning in meanings)
