"""Data sets that need no download.

The reviews, the complaints and the comments were written and labelled by a language model: they are
model-labelled, and no real customer wrote them. The others ship with scikit-learn.
"""

from importlib import resources

import polars as pl

from steelyard.core.errors import require_one_of

SAMPLE_PREFIX = "sample:"
_OUR_OWN = ("reviews", "complaints", "complaints-zh", "comments")
SAMPLES = (*_OUR_OWN, "iris", "breast-cancer", "digits", "diabetes")


def load_sample(name: str) -> pl.DataFrame:
    require_one_of("sample", name, SAMPLES)
    if name in _OUR_OWN:
        return pl.read_csv(resources.files(__name__).joinpath(f"{name}.csv").read_bytes())

    from sklearn import datasets

    if name == "diabetes":
        bunch = datasets.load_diabetes(scaled=False)
        target = bunch.target
    else:
        bunch = getattr(datasets, f"load_{name.replace('-', '_')}")()
        target = bunch.target_names[bunch.target]
    frame = pl.DataFrame(bunch.data, schema=[str(name) for name in bunch.feature_names])
    return frame.with_columns(pl.Series("target", target))
