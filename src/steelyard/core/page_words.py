"""What the web page calls each option, since its users have no command line."""

FIELDS = {
    "allow_unknown": ("Count unknown answers as wrong", "把未知的回答算作错误"),
    "among_column": ("Its column of text", "其文本所在的列"),
    "blank": ("Blank cells", "空白单元格"),
    "budget": ("Time limit", "时间上限"),
    "by": ("Also score by", "分组评估"),
    "column": ("Columns", "各列"),
    "cost": ("Costs", "代价"),
    "coverage": ("Range", "范围"),
    "dates": ("Order of dates", "日期顺序"),
    "decimal": ("Decimal mark", "小数点"),
    "drop": ("Leave out", "不使用"),
    "effort": ("Effort", "投入程度"),
    "encoding": ("Encoding", "编码"),
    "group": ("Group column", "分组列"),
    "header": ("Header row", "表头所在行"),
    "item": ("Item column", "条目列"),
    "keep": ("Use", "使用"),
    "kind": ("Kind", "类型"),
    "label": ("Rating column", "评分列"),
    "level": ("Level", "尺度"),
    "metric": ("Metric", "指标"),
    "min_precision": ("Least precision", "最低精确率"),
    "min_recall": ("Least recall", "最低召回率"),
    "missing": ("Codes for missing", "缺失值代码"),
    "model": ("Model", "模型"),
    "order": ("Order", "顺序"),
    "pair": ("Columns to compare", "要比较的两列"),
    "positive": ("Positive class", "正类"),
    "pred": ("Predictions", "预测值"),
    "proba": ("Probabilities", "概率"),
    "rater": ("Rater column", "评分者列"),
    "score": ("Raw scores", "原始得分"),
    "separator": ("Mark between tags", "标签之间的符号"),
    "sheet": ("Sheet", "工作表"),
    "split": ("Split", "划分方式"),
    "target": ("Column to predict", "要预测的列"),
    "task": ("Task", "任务"),
    "threshold": ("Threshold", "阈值"),
    "time": ("Time column", "时间列"),
    "top": ("Keep the top", "只保留前若干行"),
    "top_class": ("Rank by", "排序依据"),
    "truth": ("Right answers", "真实值"),
    "weight": ("Weight column", "权重列"),
}
ON_THE_PAGE = {*FIELDS, "command"}
_VALUES = {
    "COL=text": ("text", "文本"),
    "auto": ("Automatic", "自动"),
    "binary": ("Classes", "分类"),
    "blocks": ("Blocks of rows", "相邻的行成段"),
    "comma": ("1.234,5", "1.234,5"),
    "compare": ("Compare", "比较"),
    "day-first": ("Day first", "日/月/年"),
    "extraction": ("Extraction", "信息抽取"),
    "inspect": ("Train", "训练"),
    "interval": ("Amounts", "数量"),
    "month-first": ("Month first", "月/日/年"),
    "multiclass": ("Classes", "分类"),
    "multilabel": ("Tags", "多标签"),
    "no-tag": ("No tag", "没有标签"),
    "none": ("None", "无"),
    "ordinal": ("Ranks", "等级"),
    "point": ("1,234.5", "1,234.5"),
    "random": ("Random", "随机"),
    "regression": ("Amounts", "数量"),
    "unlabelled": ("Not labelled yet", "尚未标注"),
}


def on_the_page(name: str, value: str, lang: str) -> str:
    """Return a field's title in quotes, with any value of it. A `command` is one of the tabs."""
    at = int(lang == "zh")
    title = FIELDS.get(name, (name, name))[at]
    value = _VALUES.get(value, (value, value))[at]
    if name == "command":
        return f"“{value}”"
    return f"“{title}{(': ', '：')[at]}{value}”" if value else f"“{title}”"
