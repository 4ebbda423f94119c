"""AutoGluon on one data set: prints its score and its seconds. accuracy.py runs it."""

import json
import sys
import tempfile
import time

from autogluon.tabular import TabularPredictor
from public_data import SETS, halves

data_set = SETS[sys.argv[1]]
training, test = halves(sys.argv[1], data_set)
goal = {"problem_type": "regression", "eval_metric": "root_mean_squared_error"}
with tempfile.TemporaryDirectory() as folder:
    start = time.perf_counter()
    predictor = TabularPredictor(
        data_set.target,
        path=f"{folder}/run",
        verbosity=0,
        **(goal if data_set.regression else {"eval_metric": "f1_macro"}),
    )
    predictor.fit(
        training,
        presets="medium_quality",
        time_limit=60,
        excluded_model_types=["NN_TORCH", "FASTAI"],
    )
    predicted = predictor.predict(test)
    seconds = time.perf_counter() - start
print(json.dumps([data_set.score(test[data_set.target], predicted), seconds]))
