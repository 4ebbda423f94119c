"""How a fit's rows were split, what was tried and which model was saved, in plain words."""

from math import inf
from typing import NamedTuple

from steelyard.core.messages import Phrase, counted, quoted
from steelyard.metrics.table import METRICS
from steelyard.search.results import CandidateScore
from steelyard.splits.schemes import JOINT, NEAR_ROWS, SHARED_TEXTS
from steelyard.training.result import EncoderSummary, FitSummary, SavedModel, SplitSummary


def split_steps(split: SplitSummary) -> list[Phrase]:
    steps = [_test(split), fair_test(split), _manner(split), _validation(split)]
    return [*_left_out(split), *filter(None, steps), *_intervals(split)]


def fair_test(split: SplitSummary) -> Phrase | None:
    rows = split.chosen_rows
    message = Phrase(
        f"The test has none of the {counted(rows, 'row')} that were labelled because "
        "a model found them hard: only original rows, and those drawn at random.",
        f"有 {rows:,} 行是因为模型难以判断才被标注的，它们不用于测试；"
        "测试行只取自原有的行和随机抽取的行。",
    )
    return message if rows else None


def _test(split: SplitSummary) -> Phrase:
    rows = f"{split.test_rows:,}"
    if split.test_file:
        return Phrase(
            f"The {rows} test rows are those of {split.test_file}. Nothing was trained on them.",
            f"{rows} 个测试行来自 {split.test_file}，它们从未参与训练。",
        )
    if folds := split.outer_folds:
        return Phrase(
            f"The rows were tested in {folds} turns (nested cross-validation), each part by a "
            f"model chosen and trained without it. The metrics pool those {rows} predictions.",
            f"各行分 {folds} 轮测试（嵌套交叉验证）：每一部分都由挑选和训练时没见过它的模型来预测。"
            f"各指标由这 {rows} 个预测合并算出。",
        )
    return Phrase(
        f"Before the model was chosen, {rows} test rows were set aside. They were scored once.",
        f"在挑选模型之前，先留出了 {rows} 个测试行，且只评分一次。",
    )


def _manner(split: SplitSummary) -> Phrase:
    if split.time:
        time = quoted(split.time)
        text = Phrase(
            f"Splits follow {time}: later rows are always predicted from earlier ones.",
            f"按 {time} 的先后划分：总是用较早的行预测较晚的行。",
        )
    elif split.blocks:
        text = Phrase(
            "The test has blocks of neighbouring rows, from all through the file. The model was "
            f"chosen on random folds (seed {split.seed}).",
            "测试行是一整段一整段相邻的行，取自文件各处。"
            f"挑选模型用的是随机划分的各折（种子 {split.seed}）。",
        )
    else:
        en, zh = (", stratified by the target", "，按目标分层") if split.stratified else ("", "")
        seed = split.seed
        text = Phrase(f"Splits are random (seed {seed}){en}.", f"随机划分（种子 {seed}）{zh}。")
    if rows := _shared(split):
        if split.time:
            text += Phrase(
                f"Rows with {rows.en} never predict each other, so the tested ones' earlier rows "
                "were not trained on.",
                f"{rows.zh}的行不会互相预测，因此受测对象较早的行没有参与训练。",
            )
        else:
            text += Phrase(f"Rows with {rows.en} stay together.", f"{rows.zh}的行不会被分开。")
    if split.audited:
        text += Phrase(
            "The checks chose this, because rows that a random split would part are alike.",
            "这是根据检查结果选定的，因为完全随机的划分会把彼此相似的行分到两侧。",
        )
    return text


def _shared(split: SplitSummary) -> Phrase | None:
    """Say what the rows of a group share."""
    if not split.group:
        return None
    if split.group == SHARED_TEXTS:
        return Phrase("a text in common", "含有同一段文本")
    if split.group == NEAR_ROWS:
        return Phrase("nearly the same numbers", "数值几乎相同")
    names = [*map(quoted, split.group.split(JOINT) if split.audited else [split.group])]
    every = "都" * (len(names) > 1)
    return Phrase(f"the same {' and '.join(names)}", f"{'、'.join(names)} {every}相同")


def _left_out(split: SplitSummary) -> list[Phrase]:
    rows = split.oversampled_rows
    message = Phrase(
        f"{counted(rows, 'row')} made by oversampling took no part in training or testing.",
        f"{rows:,} 个过采样合成的行既未参与训练，也未参与测试。",
    )
    return [message] if rows else []


def tested_on(split: SplitSummary | None) -> Phrase:
    """Name the new rows that a test stands for, to open a sentence."""
    if split and split.blocks:
        return Phrase("On new blocks of neighbouring rows", "在新的一段段相邻行上")
    if split is None or split.test_file or not (split.group or split.time):
        return Phrase("On new data of the same kind", "在同类新数据上")
    if not split.group:
        return Phrase("In the next period", "在接下来的时段")
    if split.group == SHARED_TEXTS and not split.time:
        return Phrase("For new texts of the same kind", "对同类的新文本")
    if not split.time:
        return Phrase("For new subjects of the same kind", "对同类的新对象")
    return Phrase("For new subjects in the next period", "对接下来时段里的新对象")


def _intervals(split: SplitSummary) -> list[Phrase]:
    message = Phrase(
        "The intervals allow for neighbours in time being alike, and for how the score changed "
        "from period to period.",
        "区间考虑了时间上相邻的行彼此相似，以及得分在各时段之间的变化。",
    )
    return [message] if split.time and not split.test_file else []


def _validation(split: SplitSummary) -> Phrase:
    rows = f"{split.sampled_rows or split.training_rows:,}"
    folds = split.folds // split.repeats
    if size := split.validation_rows:
        how = Phrase(f"on a validation set of {size:,}", f"{size:,} 行的验证集")
    else:
        how = Phrase(f"by {folds}-fold cross-validation", f"{folds} 折交叉验证")
    if (times := split.repeats) > 1:
        how = Phrase(f"{how.en}, {times} times over", f"{how.zh}（重复 {times} 次）")
    if (run := split.folds_run) < split.folds:
        how = Phrase(
            f"{how.en}, of which only {counted(run, 'fold')} ran and gave suspect labels",
            f"{how.zh}（只运行了其中 {run} 折，可疑标签也只来自这些折）",
        )
    return Phrase(
        f"{rows} rows chose the model, {how.en}. Vocabulary, scales and everything else learned "
        "came from each fold's training part alone.",
        f"用 {rows} 行挑选模型，方法是 {how.zh}。"
        "词表、缩放等一切需要学习的内容，都只来自每一折的训练部分。",
    )


def model_size(model: SavedModel) -> Phrase:
    megabytes = model.bytes / 1e6
    rate = f"{model.rows_a_second:,}"
    size = f"{megabytes:.1f} MB" if megabytes >= 1 else f"{max(model.bytes // 1000, 1)} kB"
    described = Phrase(
        f"The model file takes {size}. By an estimate from its arithmetic, one core predicts about "
        f"{rate} rows a second.",
        f"模型文件为 {size}。按运算量估计，单核每秒约可预测 {rate} 行。",
    )
    for phrase in map(encoder_name, model.encoders):
        described += Phrase(f"It reads texts with {phrase.en}.", f"它用 {phrase.zh} 读取文本。")
    return described


def encoder_name(encoder: EncoderSummary) -> Phrase:
    name, layers = encoder.name, encoder.layers
    return (
        Phrase(f"{name}, {layers} layers", f"{name}（{layers} 层）")
        if layers
        else Phrase(name, name)
    )


class Family(NamedTuple):
    """The best candidate of one learner."""

    best: CandidateScore
    share: float  # that the learner's candidates have in the blend


def families(fit: FitSummary) -> list[Family]:
    """Return the blend and each learner, those that went furthest and scored best first."""
    sign = METRICS[fit.metric].sign

    def rank_key(candidate: CandidateScore) -> tuple[bool, int, float, float]:
        score = -inf if candidate.score is None else sign * candidate.score
        return candidate.chosen, candidate.folds, candidate.sample_rows or inf, score

    by_learner: dict[str, list[CandidateScore]] = {}
    for tried in sorted(fit.candidates, key=rank_key, reverse=True):
        by_learner.setdefault(tried.learner, []).append(tried)
    return [
        Family(candidates[0], sum(c.share or 0 for c in candidates))
        for candidates in by_learner.values()
    ]


def saved_model(fit: FitSummary) -> Phrase:
    rows = f"{fit.model.rows:,}"
    if fit.split.outer_folds:
        return Phrase(
            f"The saved model was chosen and trained in the same way on all {rows} labelled rows.",
            f"保存的模型是用同样的方法，在全部 {rows} 个有标签的行上挑选和训练的。",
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
