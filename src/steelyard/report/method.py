"""How a fit's rows were split and which model was saved, in plain words."""

from steelyard.core.messages import Phrase, quoted
from steelyard.training.result import FitSummary, SplitSummary


def split_steps(split: SplitSummary) -> list[Phrase]:
    return [_test(split), _manner(split), _validation(split)]


def _test(split: SplitSummary) -> Phrase:
    rows = f"{split.test_rows:,}"
    if split.test_file:
        return Phrase(
            f"The {rows} test rows are those of {split.test_file}. Nothing was trained on them.",
            f"{rows} 个测试行来自 {split.test_file}，它们从未参与训练。",
        )
    if folds := split.outer_folds:
        return Phrase(
            f"In nested cross-validation, each of {folds} outer folds was predicted by a model "
            f"chosen and trained without it. The metrics pool those {rows} predictions.",
            f"采用嵌套交叉验证：{folds} 个外层折各由一个挑选和训练时都没见过它的模型来预测。"
            f"各指标由这 {rows} 个预测合并算出。",
        )
    return Phrase(
        f"Before anything was learned, {rows} test rows were set aside. They were scored once.",
        f"在学习任何东西之前，先留出了 {rows} 个测试行，且只评分一次。",
    )


def _manner(split: SplitSummary) -> Phrase:
    if split.time:
        name = quoted(split.time)
        return Phrase(
            f"Splits follow {name}: later rows are always predicted from earlier ones.",
            f"按 {name} 的先后划分：总是用较早的行预测较晚的行。",
        )
    en, zh = (", stratified by the target", "，按目标分层") if split.stratified else ("", "")
    seed = split.seed
    text = Phrase(f"Splits are random (seed {seed}){en}.", f"随机划分（种子 {seed}）{zh}。")
    if split.group:
        name = quoted(split.group)
        text += Phrase(f"Rows with the same {name} stay together.", f"{name} 相同的行不会被分开。")
    return text


def _validation(split: SplitSummary) -> Phrase:
    rows, folds = f"{split.training_rows:,}", split.folds // split.repeats
    if size := split.validation_rows:
        how = Phrase(f"on a validation set of {size:,}", f"{size:,} 行的验证集")
    else:
        how = Phrase(f"by {folds}-fold cross-validation", f"{folds} 折交叉验证")
    if (times := split.repeats) > 1:
        how = Phrase(f"{how.en}, {times} times over", f"{how.zh}（重复 {times} 次）")
    return Phrase(
        f"{rows} rows chose the model, {how.en}. Vocabulary, scales and everything else learned "
        "came from each fold's training part alone.",
        f"用 {rows} 行挑选模型，方法是 {how.zh}。"
        "词表、缩放等一切需要学习的内容，都只来自每一折的训练部分。",
    )


def saved_model(fit: FitSummary) -> Phrase:
    rows = f"{fit.model.rows:,}"
    if fit.split.outer_folds:
        return Phrase(
            f"The saved model comes from one more search, on all {rows} labelled rows.",
            f"保存的模型来自在全部 {rows} 个有标签的行上的又一次搜索。",
        )
    if fit.model.refit:
        return Phrase(
            f"After the test, the saved model was refitted on all {rows} labelled rows.",
            f"测试结束后，保存的模型已用全部 {rows} 个有标签的行重新训练。",
        )
    return Phrase(
        f"The saved model is the tested one, fitted on the {rows} training rows only.",
        f"保存的就是受测的模型，只用 {rows} 个训练行训练。",
    )
