"""Columns that hold the answer, and codes for missing values. The fresh rows have neither."""

import numpy as np
import pandas as pd

from synthetic.draws import chinese_words, classes


def _cases(rng, count):
    """Return ordinary inputs, and a noisy score that they partly explain."""
    age, income = rng.integers(19, 70, count), rng.lognormal(8.5, 0.5, count)
    region = rng.integers(0, 5, count)
    score = (age - 44) / 25 + np.log(income) - 8.5 + 0.2 * (region - 2) + rng.normal(size=count)
    table = {"idade": age, "renda": income.round(), "região": np.array(list("NSLOC"))[region]}
    return pd.DataFrame(table), score


def leak_in_a_ratio(rng):
    """The class is whether the final cost came to over 1.2 times the quote."""

    def rows(count, finished):
        table, score = _cases(rng, count)
        quote = rng.lognormal(9, 1.3, count)
        ratio = np.where(score > 0.5, rng.uniform(1.21, 1.6, count), rng.uniform(0.9, 1.19, count))
        cost = quote * ratio if finished else quote
        label = np.where(score > 0.5, "estourou", "dentro")
        return table.assign(orçamento=quote.round(2), custo=cost.round(2), y=label)

    return rows(600, True), rows(3000, False)


def leak_in_a_comparison(rng):
    """Early, on time or late: the promised days against those that it took."""

    def rows(count, delivered):
        table, score = _cases(rng, count)
        promised, side = rng.integers(10, 90, count), np.digitize(score, [-0.7, 0.6]) - 1
        taken = promised + delivered * side * rng.integers(1, 8, count)
        label = np.array(["adiantado", "no prazo", "atrasado"])[side + 1]
        return table.assign(prazo=promised, dias=taken, y=label)

    return rows(450, True), rows(3000, False)


def chinese_label_in_a_note(rng):
    """Most notes name the outcome in mid-sentence. One label is part of another."""

    def rows(count, told):
        score = rng.normal(size=count)
        label = classes(
            score + rng.normal(0, 0.8, count), [-0.5, 0.4], ["不通过", "待补件", "通过"]
        )
        notes = []
        for name, known in zip(label, score, strict=True):
            words = [*chinese_words(rng, 9), "资料齐全" if known > 0 else "缺少证明"]
            if rng.random() < told:
                words.append(rng.choice(["，审核{}，", "（结果：{}）", "经复核{}后"]).format(name))
            notes.append("".join(rng.permutation(words)))
        points = (600 + 50 * score + rng.normal(0, 40, count)).round()
        return pd.DataFrame({"信用分": points, "备注": notes, "y": label})

    return rows(700, 0.8), rows(2500, 0)


def derived_bmi(rng):
    """The weight is the target, so the BMI has to go and the height has to stay."""

    def rows(count):
        height, waist = rng.normal(170, 10, count).round(), rng.normal(88, 11, count).round()
        weight = (
            (height / 100) ** 2 * (25 + 0.2 * (waist - 88) + rng.normal(0, 2.4, count))
        ).round(1)
        table = {"Größe": height, "Taille": waist, "Alter": rng.integers(18, 80, count)}
        return pd.DataFrame(table).assign(BMI=(weight / (height / 100) ** 2).round(1), y=weight)

    return rows(350), rows(3000).assign(BMI=None)


def target_coded_9999(rng):
    """One rent in twelve was not given, and some ages are 999."""

    def rows(count, refused):
        table, score = _cases(rng, count)
        table["y"] = (900 + 150 * score).round()
        table.loc[rng.random(count) < refused, "y"] = 9999
        table.loc[rng.random(count) < refused / 2, "idade"] = 999
        return table

    return rows(500, 0.08), rows(3000, 0)


def station_coded_minus_99(rng):
    """A station that is down writes -99.9 for the temperature and -9999 for the pressure."""

    def rows(count, share_down):
        height, pressure = rng.uniform(0, 1800, count), rng.normal(1013, 8, count)
        degrees = 14 - height / 160 + (pressure - 1013) / 5 + rng.normal(0, 3, count)
        table = pd.DataFrame({"ELEV": height, "SLP": pressure, "WDSP": rng.gamma(2, 2, count)})
        table = table.assign(y=degrees).round(1)
        table.loc[rng.random(count) < share_down, ["SLP", "y"]] = [-9999, -99.9]
        return table

    return rows(2000, 0.03), rows(3000, 0)


TRAPS = (
    leak_in_a_ratio,
    leak_in_a_comparison,
    chinese_label_in_a_note,
    derived_bmi,
    target_coded_9999,
    station_coded_minus_99,
)
