"""Array arithmetic. The functions here take `(truth, prediction)`, or a table of ratings."""

from steelyard.metrics import functions as _functions
from steelyard.metrics.functions import confusion_matrix as confusion_matrix
from steelyard.metrics.functions import curves as curves
from steelyard.metrics.functions import estimate as estimate
from steelyard.metrics.functions import f_beta as f_beta
from steelyard.metrics.functions import ranking_metrics as ranking_metrics

accuracy = _functions.of_predictions("accuracy")
balanced_accuracy = _functions.of_predictions("balanced_accuracy")
precision = _functions.of_predictions("precision")
recall = _functions.of_predictions("recall")
f1 = _functions.of_predictions("f1")
macro_precision = _functions.of_predictions("macro_precision")
macro_recall = _functions.of_predictions("macro_recall")
macro_f1 = _functions.of_predictions("macro_f1")
micro_precision = _functions.of_predictions("micro_precision")
micro_recall = _functions.of_predictions("micro_recall")
micro_f1 = _functions.of_predictions("micro_f1")
weighted_precision = _functions.of_predictions("weighted_precision")
weighted_recall = _functions.of_predictions("weighted_recall")
weighted_f1 = _functions.of_predictions("weighted_f1")
mcc = _functions.of_predictions("mcc")
cohen_kappa = _functions.of_predictions("cohen_kappa")
linear_kappa = _functions.of_predictions("linear_kappa")
quadratic_kappa = _functions.of_predictions("quadratic_kappa")
roc_auc = _functions.of_predictions("roc_auc")
hand_till_auc = _functions.of_predictions("hand_till_auc")
average_precision = _functions.of_predictions("average_precision")
ks = _functions.of_predictions("ks")
log_loss = _functions.of_predictions("log_loss")
brier = _functions.of_predictions("brier")
mae = _functions.of_predictions("mae")
mse = _functions.of_predictions("mse")
rmse = _functions.of_predictions("rmse")
r2 = _functions.of_predictions("r2")
mape = _functions.of_predictions("mape")
pearson = _functions.of_predictions("pearson")
spearman = _functions.of_predictions("spearman")
concordance = _functions.of_predictions("concordance")

percent_agreement = _functions.of_ratings("percent_agreement")
fleiss_kappa = _functions.of_ratings("fleiss_kappa")
krippendorff_alpha = _functions.of_ratings("krippendorff_alpha")
gwet_ac1 = _functions.of_ratings("gwet_ac1")
icc1 = _functions.of_ratings("icc1")
icc2 = _functions.of_ratings("icc2")
icc3 = _functions.of_ratings("icc3")
icc1k = _functions.of_ratings("icc1k")
icc2k = _functions.of_ratings("icc2k")
icc3k = _functions.of_ratings("icc3k")
