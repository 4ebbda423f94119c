"""Every learner, under the name that recipes use."""

from steelyard.learners import baseline, boosting, forests, kernels, linear, networks, ratings

LEARNERS = {
    learner.name: learner
    for learner in (
        baseline.GUESS,
        linear.LOGISTIC,
        linear.RIDGE,
        linear.LINEAR_SVM,
        linear.NB_SVM,
        linear.NAIVE_BAYES,
        kernels.RBF_SVM,
        boosting.LIGHTGBM,
        forests.FOREST,
        networks.NETWORK,
        ratings.FACTORS,
    )
}
