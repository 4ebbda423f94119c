"""Array arithmetic. The functions here take `(truth, prediction)`, or a table of ratings."""

from steelyard.metrics import functions as _functions
from steelyard.metrics.functions import confusion_matrix as confusion_matrix
from steelyard.metrics.functions import curves as curves
from steelyard.metrics.functions import estimate as estimate
from steelyard.metrics.functions import f_beta as f_beta
from steelyard.metrics.functions import ranking_metrics as ranking_metrics
from steelyard.metrics.spans import functions as _spans

accuracy = _functions.of_predictions("accuracy", example=0.8)
balanced_accuracy = _functions.of_predictions("balanced_accuracy", example=0.833)
precision = _functions.of_predictions("precision", example=1.0)
recall = _functions.of_predictions("recall", example=0.667)
f1 = _functions.of_predictions("f1", example=0.8)
macro_precision = _functions.of_predictions("macro_precision", example=0.833)
macro_recall = _functions.of_predictions("macro_recall", example=0.833)
macro_f1 = _functions.of_predictions("macro_f1", example=0.8)
micro_precision = _functions.of_predictions("micro_precision", example=0.8)
micro_recall = _functions.of_predictions("micro_recall", example=0.8)
micro_f1 = _functions.of_predictions("micro_f1", example=0.8)
weighted_precision = _functions.of_predictions("weighted_precision", example=0.867)
weighted_recall = _functions.of_predictions("weighted_recall", example=0.8)
weighted_f1 = _functions.of_predictions("weighted_f1", example=0.8)
mcc = _functions.of_predictions("mcc", example=0.667)
cohen_kappa = _functions.of_predictions("cohen_kappa", example=0.615)
linear_kappa = _functions.of_predictions("linear_kappa", example=0.615)
quadratic_kappa = _functions.of_predictions("quadratic_kappa", example=0.615)
roc_auc = _functions.of_predictions("roc_auc", example=0.875)
hand_till_auc = _functions.of_predictions("hand_till_auc", example=0.875)
average_precision = _functions.of_predictions("average_precision", example=0.833)
ks = _functions.of_predictions("ks", example=0.5)
log_loss = _functions.of_predictions("log_loss", example=0.399)
brier = _functions.of_predictions("brier", example=0.13)
exact_match = _functions.of_predictions("exact_match", example=0.5)
hamming_loss = _functions.of_predictions("hamming_loss", example=0.25)
mae = _functions.of_predictions("mae", example=1.0)
mse = _functions.of_predictions("mse", example=1.5)
rmse = _functions.of_predictions("rmse", example=1.225)
r2 = _functions.of_predictions("r2", example=-0.2)
mape = _functions.of_predictions("mape", example=0.5)
pearson = _functions.of_predictions("pearson", example=0.837)
spearman = _functions.of_predictions("spearman", example=0.8)
concordance = _functions.of_predictions("concordance", example=0.7)

span_f1 = _spans.of_spans("span_f1", example=0.4)
span_precision = _spans.of_spans("span_precision", example=0.5)
span_recall = _spans.of_spans("span_recall", example=0.333)
overlap_f1 = _spans.of_spans("overlap_f1", example=0.8)
overlap_precision = _spans.of_spans("overlap_precision", example=1.0)
overlap_recall = _spans.of_spans("overlap_recall", example=0.667)

percent_agreement = _functions.of_ratings("percent_agreement", example=0.5)
fleiss_kappa = _functions.of_ratings("fleiss_kappa", example=0.238)
krippendorff_alpha = _functions.of_ratings("krippendorff_alpha", example=0.333)
gwet_ac1 = _functions.of_ratings("gwet_ac1", example=0.256)
icc1 = _functions.of_ratings("icc1", example=0.739)
icc2 = _functions.of_ratings("icc2", example=0.75)
icc3 = _functions.of_ratings("icc3", example=0.818)
icc1k = _functions.of_ratings("icc1k", example=0.85)
icc2k = _functions.of_ratings("icc2k", example=0.857)
icc3k = _functions.of_ratings("icc3k", example=0.9)
