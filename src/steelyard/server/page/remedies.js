// Findings, each with a button for the change that it advises.
import { listed, t } from "./language.js";
import { html } from "./state.js";

const moved = (options, to, from, names) => ({
  [to]: [...new Set([...(options[to] ?? []), ...names])],
  [from]: (options[from] ?? []).filter((name) => !names.includes(name)),
});
export const leaveOut = (options, names) => moved(options, "drop", "keep", names);
export const vouchFor = (options, names) => moved(options, "keep", "drop", names);

export const NO_GOAL = {
  positive: "",
  cost: null,
  min_precision: null,
  min_recall: null,
  metric: "",
};
const TITLES = {
  "task regression": () => t("Take them as amounts", "当作数量"),
  "task multiclass": () => t("Take them as classes", "当作类别"),
  "split auto": () => t("Split as the rows need", "按数据的需要划分"),
  "split random": () => t("Split at random", "随机划分"),
  "split blocks": () => t("Test on blocks of rows", "用整段相邻的行测试"),
  "blank no-tag": () => t("They have no tag", "它们没有标签"),
  "blank unlabelled": () => t("They are not labelled yet", "它们尚未标注"),
  "metric mae": () => t("Go by the average miss", "改用平均绝对误差"),
  "pair none": () => t("Compare nothing", "不作比较"),
  "missing none": () => t("They are real values", "它们是真实的取值"),
};

// Each remedy is a title and the options that it changes.
function remedies({ code, columns = [], advice = [], severity }, options) {
  // Of several suspects, one may be known in advance and another not.
  if (code === "possible-leak" && columns.length > 1) {
    return columns.flatMap((name) => [
      [t(`Leave ${name} out`, `不使用 ${name}`), leaveOut(options, [name])],
      [t(`${name} is known in advance`, `${name} 是事先已知的`), vouchFor(options, [name])],
    ]);
  }
  const found = advice.flatMap(({ option, value }) => {
    const names = value == null ? columns : [value].flat();
    const said = listed(names);
    if (option === "drop" && names.length)
      return [[t(`Leave ${said} out`, `不使用 ${said}`), leaveOut(options, names)]];
    if (option === "keep" && names.length) {
      return [
        [
          code === "leak"
            ? t("It is known in advance", "它是事先已知的")
            : t(`Use ${said}`, `使用 ${said}`),
          vouchFor(options, names),
        ],
      ];
    }
    if (["group", "time"].includes(option) && value)
      return [[t(`Split by ${said}`, `按 ${said} 划分`), { [option]: value, split: "" }]];
    if (option === "effort" && options.effort !== "best")
      return [[t("Spend the most effort", "用最大的投入"), { effort: "best" }]];
    const title = TITLES[`${option} ${value}`];
    const undone = { task: NO_GOAL, split: { group: "", time: "" } }[option];
    return title ? [[title(), { ...undone, [option]: value }]] : [];
  });
  if (["possible-leak", "dominant-column"].includes(code))
    found.push([t("It is known in advance", "它是事先已知的"), vouchFor(options, columns)]);
  if (code === "leak" && !advice.length)
    found.push([
      t(`Leave ${listed(columns)} out`, `不使用 ${listed(columns)}`),
      leaveOut(options, columns),
    ]);
  if (
    ["repeated-subject", "timeline", "row-order"].includes(code) &&
    (options.group || options.time)
  )
    found.push([TITLES["split auto"](), { group: "", time: "" }]);
  if (code === "goal-not-met") found.push([t("Do without that promise", "不要这项保证"), NO_GOAL]);
  if (code === "budget-reached")
    found.push([t("Lift the time limit", "取消时间上限"), { budget: "" }]);
  if (severity === "warning" && !found.length && options.effort !== "best") {
    const isFew = ["small-test", "rare-class", "few-groups"].includes(code);
    if (isFew || code === "no-better-than-guessing") {
      found.push([
        isFew
          ? t("Test on every row (slower)", "让每一行都参与测试（较慢）")
          : t("Spend the most effort", "用最大的投入"),
        { effort: "best" },
      ]);
    }
  }
  return found;
}

export const hasRemedy = (finding, options) => remedies(finding, options).length > 0;

export const Remedies = ({ finding, options, apply }) =>
  apply &&
  html`
    <div>
      ${remedies(finding, options).map(
        ([title, changes]) => html`
          <button type="button" class="plain small" onClick=${() => apply(changes)}>
            ${title}
          </button>
        `,
      )}
    </div>
  `;

export const Findings = ({ findings, options, apply }) =>
  findings.length > 0 &&
  html`
    <ul class="notes">
      ${findings.map(
        (finding) => html`
          <li class=${finding.severity}>
            ${finding.message}${" "}
            <${Remedies} finding=${finding} options=${options} apply=${apply} />
          </li>
        `,
      )}
    </ul>
  `;
