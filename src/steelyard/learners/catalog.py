"""Every learner, under the name that recipes use."""

from steelyard.learners import additive, baseline, history, linear, ratings
from steelyard.learners.fine_tuning.learner import FINE_TUNED
from steelyard.learners.kernel import cosine, ridge, svm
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
        svm.RBF_SVM,
        ridge.KERNEL_RIDGE,
        cosine.COSINE_KERNEL,
        boosting.LIGHTGBM,
        forests.FOREST,
        network.NETWORK,
        FINE_TUNED,
        ratings.FACTORS,
        history.HISTORY,
    )
}
