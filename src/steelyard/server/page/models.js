import { $, address, attempt, call, element, figure, notes, onSubmit, showReport, t } from "./common.js";
import { picker } from "./picker.js";

const STATES = {
  queued: t("Waiting for its turn", "排队中"), running: t("Training", "训练中"), done: t("Done", "已完成"),
  failed: t("Failed", "失败"), cancelled: t("Cancelled", "已取消"),
  interrupted: t("Cut off when the server stopped. Train it again.", "因服务停止而中断，请重新训练。"),
};
const POLL_MILLISECONDS = 400;
const list = $("#models"), section = $("#model");
let latestVisit;

const titleOf = (job) => `${job.name} → ${job.target}`;

function scoreInWords({ score }) {
  if (score?.value == null) return [];
  const title = { macro_f1: t("Macro F1", "宏平均 F1"), rmse: "RMSE" }[score.metric] ?? score.metric;
  const tested = `${title} ${figure(score.value)} (${figure(score.low)} – ${figure(score.high)})`;
  if (score.random_split == null) return [tested];
  const flattered = figure(score.random_split);
  return [tested, t(`about ${flattered} under a random split`, `随机划分下约为 ${flattered}`)];
}

function entry(name, title, facts, ...more) {
  const link = element("a", { href: `#model/${encodeURIComponent(name)}` }, title);
  return element("li", {}, element("div", {}, link, element("small", {}, facts.join(" · "))), ...more);
}

function jobEntry(job) {
  const remove = element("button", { className: "plain", ariaLabel: t(`Delete ${titleOf(job)}`, `删除 ${titleOf(job)}`) }, t("Delete", "删除"));
  remove.onclick = () => {
    if (!confirm(t("Delete this model and its report?", "要删除这个模型及其报告吗？"))) return;
    attempt(list, $(".error", list), async () => {
      await call(`v1/fits/${job.id}`, undefined, "DELETE");
      $("h1", list).focus();
      showModels();
    });
  };
  const when = new Date(job.created).toLocaleString(t("en-GB", "zh-CN"));
  return entry(job.id, titleOf(job), [when, STATES[job.state], ...scoreInWords(job)], remove);
}

export const showModels = () => attempt(list, $(".error", list), async () => {
  const [{ models }, { fits }] = await Promise.all([call("v1/models"), call("v1/fits")]);
  const entries = [...models.map((each) => entry(each.name, each.name, [`→ ${each.target}`])), ...fits.map(jobEntry)];
  const none = element("li", { className: "soft" }, t("None yet. Train one first.", "还没有模型，请先训练一个。"));
  $(".runs", list).replaceChildren(...(entries.length ? entries : [none]));
});

export function showModel(name) {
  const visit = (latestVisit = Symbol()), isCurrent = () => visit === latestVisit && !section.hidden;
  for (const part of section.querySelectorAll(".working, .finished, .using")) part.hidden = true;
  $("h1", section).textContent = "";
  attempt($(".finished", section), $(".error.state", section), async () => {
    const isGiven = (await call("v1/models")).models.some((each) => each.name === name);
    if (isGiven) $("h1", section).textContent = name;
    else if (!(await follow(name, isCurrent))) return;
    const path = `v1/models/${encodeURIComponent(name)}`, model = await call(path);
    if (!isCurrent()) return;
    offerOneRow(path, model);
    offerFile(path);
    $(".using", section).hidden = false;
  });
}

// Shows the fit's progress until it ends, and says whether there is a model.
async function follow(id, isCurrent) {
  const working = $(".working", section), bar = $("progress", section), path = `v1/fits/${encodeURIComponent(id)}`;
  $(".cancel", section).onclick = () => attempt(working, $(".error.state", section), () => call(`${path}/cancel`, {}));
  let job;
  do {
    if (job) await new Promise((wake) => setTimeout(wake, POLL_MILLISECONDS));
    // A lost connection may come back; only the server's own refusal ends the wait.
    job = await call(path).catch((error) => {
      if (error.status || !job) throw error;
      return { ...job, message: error.message };
    });
    if (!isCurrent()) return false;
    $("h1", section).textContent = titleOf(job);
    working.hidden = !["queued", "running"].includes(job.state);
    const stage = `${job.message ?? STATES[job.state]}…`;
    if ($("#stage").textContent !== stage) $("#stage").textContent = stage;
    job.total ? (bar.value = job.done / job.total) : bar.removeAttribute("value");
  } while (!working.hidden);
  if (job.state !== "done") throw new Error(job.message ?? STATES[job.state]);

  const link = (file, className, title) => element("a", { href: address(`${path}/files/${file}`), className, download: file }, title);
  $(".downloads", section).replaceChildren(
    link("model.steelyard", "button", t("Download the model", "下载模型")),
    link("suspect-labels.csv", "button plain", t("Labels to check", "待核对的标签")),
  );
  showReport($(".report", section), `${path}/files/report.html`);
  $(".finished", section).hidden = false;
  return true;
}

function field({ name, kind, labels }, at) {
  const input = element(kind === "text" ? "textarea" : "input", { rows: 2 });
  // The browser reads these in the user's own way, so no decimal mark or order is in doubt.
  if (kind === "date" || kind === "number") Object.assign(input, { type: kind, step: "any" });
  input.setAttribute("list", `labels-${at}`);
  return element("label", { className: kind === "text" ? "long" : "" }, element("span", {}, name), input,
    element("datalist", { id: `labels-${at}` }, ...labels.map((label) => new Option(label))));
}

const valueOf = (input) => (input.value === "" ? null : input.type === "number" ? input.valueAsNumber : input.value);

function offerOneRow(path, { columns, classes }) {
  const form = $("form.one", section), answer = $(".answer", form);
  $(".fields", form).replaceChildren(...columns.map(field));
  for (const each of [answer, $(".error", form)]) each.replaceChildren();
  onSubmit(form, $(".error", form), async () => {
    answer.replaceChildren();
    const inputs = form.querySelectorAll("input, textarea");
    const row = Object.fromEntries(columns.map(({ name }, at) => [name, valueOf(inputs[at])]));
    if (Object.values(row).every((value) => value === null)) throw new Error(t("Fill in a field first.", "请先填写内容。"));
    const { predictions: [found], added_columns: [own, ...others], findings, note } = await call(`${path}/predict`, { rows: [row] });
    const shares = (classes ?? []).map((label, at) => [label, found[others[at]]]).sort((a, b) => b[1] - a[1]).slice(0, 5);
    answer.replaceChildren(
      element("b", {}, classes ? String(found[own]) : figure(found[own])),
      element("p", { className: "soft" }, shares.map(([label, share]) => `${label}${t(": ", "：")}${(100 * share).toFixed(1)}%`).join(" · ")),
      element("p", {}, note ?? ""),
      notes(findings),
    );
  });
}

function offerFile(path) {
  picker($(".picker", section), async (given) => {
    const { name } = $("[type=file]", section).files[0] ?? { name: "" };
    const format = /\.(xlsx?|ods)$/i.test(name) ? "xlsx" : "csv";
    const { rows, out, findings } = await call(`${path}/predict-file`, { ...given, format });
    return [
      element("p", {}, t(`Predicted ${rows.toLocaleString("en")} rows.`, `已预测 ${rows.toLocaleString("en")} 行。`)),
      element("a", { href: address(out), className: "button", download: "" }, t("Download the predictions", "下载预测结果")),
      notes(findings),
    ];
  });
}
