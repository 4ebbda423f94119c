"""Random ids, words and orders that several tables share."""

import numpy as np
import pandas as pd

CHINESE = (
    "客户 来电 咨询 订单 物流 包装 价格 发票 客服 门店 会员 积分 优惠 地址 电话 周末 上午 下午 "
    "商品 尺寸 颜色 材料 照片 记录 系统 页面 账户 短信 快递 仓库 安装 师傅 说明 配件 活动 朋友 "
    "家人 公司 时间 问题 情况 需要 希望 已经 今天 昨天 再次 联系 确认 提交"
)


def ids(rng, pattern, count):
    """Distinct ids in no order, such as ids(rng, "PT-{:06}", 10)."""
    return np.array([pattern.format(n) for n in rng.choice(1_000_000, count, replace=False)])


def made_up_words(rng, count):
    syllables = [first + second for first in "bdfklmnprstv" for second in "aeiou"]
    return np.array(["".join(each) for each in rng.choice(syllables, (count, 3))])


def chinese_words(rng, count):
    return list(rng.choice(CHINESE.split(), count))


def classes(score, cuts, names):
    return np.array(names)[np.digitize(score, cuts)]


def days_after(start, days):
    return pd.Timestamp(start) + pd.to_timedelta(days, "D")


def shuffled(rng, table):
    return table.iloc[rng.permutation(len(table))].reset_index(drop=True)
