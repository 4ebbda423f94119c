"""The metrics of several raters. Two raters also get the kappas and correlations."""

import numpy as np

from steelyard.core.messages import Phrase
from steelyard.metrics.families import Measure
from steelyard.metrics.raters import agreement
from steelyard.metrics.raters.agreement import AgreementMetric

RATERS = [
    AgreementMetric(
        name="percent_agreement",
        title=Phrase("Percent agreement", "一致率"),
        meaning=Phrase(
            "How often two ratings of an item are the same, luck included.",
            "同一条目的两个评分相同的比例，其中含有碰巧一致的成分。",
        ),
        bounds=(0, 1),
        formula=agreement.percent_agreement,
    ),
    AgreementMetric(
        name="fleiss_kappa",
        title=Phrase("Fleiss' kappa", "Fleiss kappa 系数"),
        meaning=Phrase(
            "Agreement beyond luck among any number of raters: 0 is chance and 1 is perfect.",
            "任意多位评分者扣除运气成分后的一致程度：0 相当于碰巧，1 为完全一致。",
        ),
        formula=agreement.fleiss_kappa,
    ),
    AgreementMetric(
        name="krippendorff_alpha",
        title=Phrase("Krippendorff's alpha", "Krippendorff alpha 系数"),
        meaning=Phrase(
            "Agreement beyond luck that allows for blanks and, on a scale, for near misses.",
            "扣除运气成分后的一致程度，允许缺评；在有序量表上还会考虑相差的远近。",
        ),
        formula=agreement.krippendorff_alpha,
    ),
    AgreementMetric(
        name="gwet_ac1",
        title=Phrase("Gwet's AC1", "Gwet AC1 系数"),
        meaning=Phrase(
            "Agreement beyond luck that, unlike kappa, does not sink when one label dominates.",
            "扣除运气成分后的一致程度；与 kappa 不同，某个类别占绝大多数时它不会骤降。",
        ),
        formula=agreement.gwet_ac1,
    ),
]

_FORMS = {
    "1": Phrase("when each item has its own raters", "适用于各条目的评分者各不相同"),
    "2": Phrase("when a rater's leniency counts as error", "评分者的宽严差异算作误差"),
    "3": Phrase("when a rater's leniency is forgiven", "不计评分者的宽严差异"),
}
_SUBJECTS = {
    "": Phrase("one rating", "单个评分"),
    "k": Phrase("the mean of an item's ratings", "各评分的平均值"),
}

INTRACLASS = [
    Measure(
        name=f"icc{form}{k}",
        title=Phrase(f"ICC({form},{k or 1})", f"ICC({form},{k or 1})"),
        meaning=Phrase(f"The reliability of {of.en}, {when.en}.", f"{of.zh}的信度，{when.zh}。"),
        bounds=(-np.inf, 1),
    )
    for k, of in _SUBJECTS.items()
    for form, when in _FORMS.items()
]
