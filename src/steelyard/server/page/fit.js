import { $, attempt, call, element, filledIn, notes, offerColumns, onSubmit, t } from "./common.js";
import { howItWasRead, picker } from "./picker.js";

const KINDS = {
  number: t("number", "数值"), category: t("category", "类别"), text: t("text", "文本"),
  date: t("date", "日期"), id: t("not used", "不使用"),
};
const section = $("#fit"), form = $("form", section), fields = form.elements;
let table, kinds = new Map(), told, latestLook;

function asked() {
  const { target, task } = filledIn(form);
  const kind = Object.fromEntries([...kinds].filter(([name]) => name !== target));
  return { ...table, kind, target, task };
}

function columnRow(column) {
  const select = element("select", { ariaLabel: t(`Kind of ${column.name}`, `${column.name} 的类型`) },
    ...Object.entries(KINDS).map(([kind, title]) => new Option(title, kind)));
  select.value = kinds.get(column.name) ?? (column.kind === "empty" ? "id" : column.kind);
  select.onchange = () => {
    kinds.set(column.name, select.value);
    lookAgain($(".error.kinds", form));
  };
  return element("tr", {}, element("th", { scope: "row" }, column.name), element("td", {}, select),
    element("td", { className: "n" }, column.missing.toLocaleString("en")),
    element("td", { className: "soft" }, column.summary));
}

function taskInWords({ task, target, classes }) {
  if (task === "regression") return t("It will predict an amount.", "将预测一个数量。");
  const shown = Object.entries(target.class_rows).slice(0, 8).map(([label, rows]) => `${label} (${rows})`);
  const list = shown.join(t(", ", "、")) + (classes.length > 8 ? "…" : "");
  return t(`It will choose among ${classes.length} classes: ${list}`, `将在 ${classes.length} 个类别中选择：${list}`);
}

// Reads the table as a fit now would, so that a wrong choice shows before the wait.
function lookAgain(errorLine) {
  const task = $(".task", form), look = (latestLook = Symbol());
  for (const each of form.querySelectorAll(".error")) each.textContent = "";
  task.replaceChildren();
  attempt(task, errorLine, async () => {
    const found = await call("v1/inspect", asked()).catch((error) => {
      if (look === latestLook) throw error;
    });
    if (look !== latestLook) return;
    const fresh = found.findings.filter((each) => !told.has(each.message));
    task.replaceChildren(element("p", {}, found.task ? taskInWords(found) : ""), notes(fresh));
  });
}

picker($(".picker", section), async (given) => {
  const found = await call("v1/inspect", given), names = found.columns.map((each) => each.name);
  // Choices stand for as long as their columns do, so reading again undoes none.
  kinds = new Map([...kinds].filter(([name]) => names.includes(name)));
  [table, told] = [given, new Set(found.findings.map((each) => each.message))];
  $("tbody", form).replaceChildren(...found.columns.map(columnRow));
  for (const name of ["target", "group", "time"]) offerColumns(fields[name], names);
  for (const each of form.querySelectorAll(".error, .task")) each.replaceChildren();
  form.hidden = false;
  if (fields.target.value) lookAgain($(".error.target", form));
  return howItWasRead(found);
}, () => (form.hidden = true));

fields.target.onchange = fields.task.onchange = () => lookAgain($(".error.target", form));

onSubmit(form, $(".error.submit", form), async () => {
  const { group, time, effort, budget } = filledIn(form), given = asked();
  // A kind that was chosen by hand also overrules the suspicion of a leak.
  const keep = Object.keys(given.kind).filter((name) => given.kind[name] !== "id" && name !== group);
  const job = await call("v1/fits", { ...given, keep, group, time, effort, budget });
  location.hash = `model/${job.id}`;
});
