"""Subjects or sites with several rows each. The fresh rows are of new ones."""

import numpy as np
import pandas as pd

from synthetic.draws import chinese_words, classes, ids, made_up_words, shuffled


def uneven_visits(rng):
    """Some patients come once and some twenty times, in a shuffled file."""

    def rows(patients):
        who = np.repeat(np.arange(patients), rng.geometric(0.2, patients))
        bmi, dose = rng.normal(28, 5, patients), rng.choice([0, 500, 1000, 2000], len(who))
        level = 7 + 0.08 * (bmi - 28) + rng.normal(0, 1.1, patients)
        table = {
            "MRN": ids(rng, "PT-{:06}", patients)[who],
            "Born": rng.integers(1940, 2000, patients)[who],
            "Sex": rng.choice(["F", "M"], patients)[who],
            "BMI": (bmi[who] + rng.normal(0, 0.3, len(who))).round(1),
            "Dose (mg)": dose,
            "y": (level[who] - dose / 2500 + rng.normal(0, 0.35, len(who))).round(1),
        }
        return shuffled(rng, pd.DataFrame(table))

    return rows(130), rows(900)


def speakers_unnamed(rng):
    """No id, and no column that is constant for a speaker: only the voice is alike."""

    def rows(speakers):
        who = np.repeat(np.arange(speakers), rng.integers(5, 16, speakers))
        voice = rng.normal(size=(speakers, 12))
        score = voice[:, 0] - 0.6 * voice[:, 1] + rng.normal(size=speakers)
        heard = voice[who] + rng.normal(0, 0.3, (len(who), 12))
        table = pd.DataFrame(heard.round(4)).add_prefix("Merkmal_")
        return shuffled(
            rng, table.assign(y=classes(score, [-0.6, 0.7], ["Nord", "Mitte", "Süd"])[who])
        )

    return rows(70), rows(500)


def authors_with_habits(rng):
    """Each author has pet words and mostly one opinion."""
    brands = made_up_words(rng, 4000)

    def rows(authors):
        who = np.repeat(np.arange(authors), rng.integers(2, 12, authors))
        pets, mood = rng.choice(brands, (authors, 3)), rng.normal(size=authors)
        pleased = mood[who] + rng.normal(0, 0.3, len(who)) > 0
        said = np.where(pleased ^ (rng.random(len(who)) < 0.33), "不错", "一般")
        texts = [
            "".join(
                rng.permutation([*chinese_words(rng, 8), word, *rng.choice(pets[each] + "，", 2)])
            )
            for each, word in zip(who, said, strict=True)
        ]
        table = {"昵称": ids(rng, "用户{}", authors)[who], "内容": texts}
        return shuffled(rng, pd.DataFrame(table).assign(y=np.where(pleased, "推荐", "不推荐")))

    return rows(100), rows(500)


def few_large_sites(rng):
    """Eight plants, each with its own instruments and its own yield."""

    def rows(plants, smallest, largest):
        at = np.repeat(np.arange(plants), rng.integers(smallest, largest, plants))
        x = rng.normal(size=(len(at), 4))
        read = x + rng.normal(size=(plants, 4))[at] * [0.2, 0.2, 2, 2] + [180, 12, 55, 30]
        table = pd.DataFrame(read.round(2), columns=["temperatura", "presión", "humedad", "caudal"])
        level = 80 + rng.normal(0, 4, plants)[at] + 2 * x[:, 0] - x[:, 1]
        table.insert(0, "planta", ids(rng, "P{}", plants)[at])
        return table.assign(y=(level + rng.normal(0, 1.5, len(at))).round(1))

    return rows(8, 80, 400), rows(150, 20, 40)


def loans_of_firms(rng):
    """A large file with rare defaults, whose firms have numbers that look like amounts."""

    def rows(firms, count):
        weight = rng.lognormal(0, 0.7, firms)
        who = rng.choice(firms, count, p=weight / weight.sum())
        debt, amount = rng.beta(2, 3, firms), rng.lognormal(11, 0.8, count)
        risk = (4 * debt + rng.normal(size=firms))[who] + rng.normal(0, 0.35, count)
        table = {
            "tiers": (10_000 + rng.choice(90_000, firms, replace=False))[who],
            "secteur": rng.choice(["BTP", "commerce", "industrie", "services"], firms)[who],
            "effectif": rng.lognormal(3.5, 1.2, firms).round()[who],
            "capital": rng.lognormal(12, 1.3, firms).round(-3)[who],
            "endettement": (debt[who] + rng.normal(0, 0.01, count)).round(2),
            "montant": amount.round(-2),
            "durée": rng.choice([12, 24, 36, 60], count),
        }
        return pd.DataFrame(table).assign(y=np.where(risk > 3, "défaut", "sain"))

    return rows(600, 5000), rows(3000, 9000)


def replicates_of_mice(rng):
    """A short, wide table: each of 50 samples was measured three times."""

    def rows(mice):
        true = rng.normal(size=(mice, 30))
        ill = true[:, :3].sum(axis=1) + rng.normal(0, 1.7, mice) > 0
        measured = np.exp(5 + np.repeat(true, 3, axis=0) + rng.normal(0, 0.15, (3 * mice, 30)))
        table = pd.DataFrame(measured.round(1)).add_prefix("mz")
        table.insert(0, "sample", [f"{name}_{n}" for name in ids(rng, "M{}", mice) for n in "123"])
        return table.assign(y=np.repeat(np.where(ill, "KO", "WT"), 3))

    return rows(50), rows(700)


def two_eyes(rng):
    """Only two rows a subject, with all the left eyes first."""

    def rows(people):
        age, length = rng.integers(18, 85, people), rng.normal(23.8, 1.2, people)
        own = {
            "受付番号": ids(rng, "{:06}", people),
            "年齢": age,
            "身長": rng.normal(163, 9, people).round(1),
            "血圧": rng.integers(95, 170, people),
        }
        cornea, level = rng.normal(540, 32, people), rng.normal(0, 2.6, people)
        eyes = [
            pd.DataFrame(own).assign(
                左右=side,
                眼軸長=(length + rng.normal(0, 0.08, people)).round(2),
                角膜厚=(cornea + rng.normal(0, 3, people)).round(),
                y=(level + cornea / 36 + age / 40 + rng.normal(0, 0.6, people)).round(1),
            )
            for side in "左右"
        ]
        return pd.concat(eyes, ignore_index=True)

    return rows(220), rows(1500)


TRAPS = (
    uneven_visits,
    speakers_unnamed,
    authors_with_habits,
    few_large_sites,
    loans_of_firms,
    replicates_of_mice,
    two_eyes,
)
