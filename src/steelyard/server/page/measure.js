import { $, call, element, filledIn, offerColumns, onSubmit, showReport } from "./common.js";
import { howItWasRead, picker } from "./picker.js";

// Scoring and agreement: choose columns of a file, and get a report.
function measuring(command, columnFields, isTicked, shaped) {
  const section = $(`#${command}`), form = $("form", section), report = $(".report", section), ticks = $("fieldset", form);
  let table;
  picker($(".picker", section), async (given) => {
    const found = await call("v1/inspect", given), names = found.columns.map((each) => each.name);
    table = given;
    for (const [field, usual] of Object.entries(columnFields)) {
      const select = $(`[name=${field}]`, form);
      offerColumns(select, names, names.includes(select.value) ? select.value : usual(names));
    }
    $("div", ticks).replaceChildren(...names.map((name) =>
      element("label", {}, element("input", { type: "checkbox", value: name, checked: isTicked(name) }), " ", name)));
    form.hidden = false;
    // Copies matter to a fit's splits, and nothing is split here.
    return howItWasRead({ ...found, findings: found.findings.filter((each) => each.code !== "duplicate-rows") });
  }, () => {
    form.hidden = true;
    for (const each of [report, $(".error", form)]) each.replaceChildren();
  });
  onSubmit(form, $(".error", form), async () => {
    report.replaceChildren();
    const ticked = [...ticks.querySelectorAll(":checked")].map((box) => box.value);
    const body = { ...table, ...shaped(filledIn(form)), [ticks.name]: ticked, report: true };
    showReport(report, (await call(`v1/${command}`, body)).report);
    report.scrollIntoView();
  });
}

const named = (name) => () => name;
const inLongTable = (name) => (names) => (names.includes("rater") ? name : "");

measuring("score", { truth: named("truth"), pred: named("prediction"), score: named("") },
  (name) => name.startsWith("proba_"), (fields) => ({ ...fields, score: fields.score && [fields.score] }));
measuring("agree", { item: named("item"), rater: named("rater"), label: inLongTable("label") },
  () => false, (fields) => fields);
