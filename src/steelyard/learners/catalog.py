"""Every learner, under the name that recipes use."""

from steelyard.learners import additive, baseline, kernel_ridge, kernels, linear, ratings
from steelyard.learners.neural import network
from steelyard.learners.trees import boosting, forests

LEARNERS = {
    learner.name: learner
    for learner in (
        baseline.GUESS,
        linear.LOGISTIC,
        linear.RIDGE,
        linear.LINEAR_SVM,
        linear.NB_SVM,
        linear.NAIVE_BAYES,
        additive.ADDITIVE,
        kernels.RBF_SVM,
        kernel_ridge.KERNEL_RIDGE,
        boosting.LIGHTGBM,
        forests.FOREST,
        network.NETWORK,
        ratings.FACTORS,
    )
}
