"""The public data sets, each split so that rows 0, 5, 10, ... are the test set."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.metrics import f1_score, root_mean_squared_error

DATA = Path(os.environ.get("STEELYARD_DATA", Path(__file__).parents[2] / "shared" / "data"))
EXPERT = DATA.parent / "tools" / "expert_baseline.py"


class DataSet(NamedTuple):
    target: str
    text: str | None = None
    regression: bool = False
    unused: tuple[str, ...] = ()
    unused_by_the_expert: tuple[str, ...] = ()

    def score(self, truth, predicted):
        if self.regression:
            return root_mean_squared_error(truth, predicted)
        return f1_score(truth, predicted, average="macro")

    def error(self, score):
        return score if self.regression else 1 - score


SETS = {
    "zh_waimai_10k": DataSet("label", "review"),
    "zh_thucnews_titles": DataSet("label", "title", unused=("split",)),
    "en_sms_spam": DataSet("label", "text"),
    "en_banking77": DataSet("category", "text", unused=("split",)),
    "en_emobank": DataSet("V", "text", True, unused=("id", "split", "A", "D")),
    "titanic": DataSet("Survived", unused_by_the_expert=("PassengerId", "Name", "Ticket")),
    "german_credit": DataSet("creditability"),
    "adult": DataSet("income", unused=("split",)),
    "ames_housing": DataSet("Sale_Price", regression=True),
    "wine_quality_white": DataSet("quality", regression=True),
}
TEXTS = [name for name, each in SETS.items() if each.text]
TABLES = [name for name in SETS if name not in TEXTS]
RATINGS = DataSet("rating", regression=True, unused=("studage", "lectage", "service", "dept"))
# Further sets, on which only the audit is measured.
AUDITED = {
    "penguins": DataSet("species"),
    "credit_status": DataSet("Status"),
    "hpc_jobs": DataSet("class"),
    "doctor_visits": DataSet("visits", regression=True),
    "la_homes": DataSet("price", regression=True),
    "leaves": DataSet("species"),
    "en_clothing_reviews": DataSet("Recommended IND"),
    "en_stsb_dev": DataSet("score", regression=True),
    "zh_stsb_dev": DataSet("score", regression=True),
    "goodbooks_books": DataSet(
        "average_rating", regression=True, unused=tuple(f"ratings_{n}" for n in range(1, 6))
    ),
    "ratings_insteval": DataSet("rating", regression=True),
    "parkinsons_updrs": DataSet("total_UPDRS", regression=True),
    "bike_hours": DataSet("cnt", regression=True),
}


def path_of(name):
    return next(DATA.glob(f"{name}.csv*"))


def whole(name, data_set):
    import pandas as pd

    table = pd.read_csv(path_of(name), keep_default_na=False, na_values=[""])
    return table.drop(columns=list(data_set.unused))


def halves(name, data_set):
    table = whole(name, data_set)
    tested = np.arange(len(table)) % 5 == 0
    return table[~tested], table[tested]
