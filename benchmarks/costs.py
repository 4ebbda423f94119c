"""What `fit --cost` saves on german_credit, with its published costs, over ten seeds.

python benchmarks/costs.py

A bad risk that is accepted costs 5, and a good one that is refused 1. Both fits have the same test
rows, and their costs are counted here from their test predictions.
"""

import numpy as np
from public_data import path_of

import steelyard


def cost_a_row(seed, **options):
    fit = steelyard.fit(
        path_of("german_credit"), "creditability", seed=seed, refit=False, **options
    )
    truth, answer = fit.test_predictions["creditability", "prediction"].to_numpy().T
    return np.where(truth == answer, 0, np.where(truth == "bad", 5, 1)).mean()


costs = np.array([(cost_a_row(seed, cost="fp=1,fn=5"), cost_a_row(seed)) for seed in range(10)])
ours, usual = costs.mean(axis=0)
wins = (costs[:, 0] < costs[:, 1]).sum()
print(f"With the costs {ours:.3f} a row, by default {usual:.3f}; cheaper on {wins} of 10 seeds")
