import { $, attempt, call, element, figure, t } from "./common.js";

const section = $("#text"), form = $("form", section);
const POLARITIES = { pos: t("Positive", "正面"), neg: t("Negative", "负面"), neutral: t("Neutral", "中性") };

const chip = (text, note) => element("span", { className: "word" }, text, ...(note ? [element("small", {}, note)] : []));
const soft = (text) => element("p", { className: "soft" }, text);

const VIEWS = {
  cut: ({ tokens }) => tokens.map((each) => chip(each.text)),
  tag: ({ tokens }) => tokens.map((each) => chip(each.text, `${each.pos} ${each.tag}`)),
  entities: ({ entities }) => entities.map((each) => chip(each.text, each.label)),
  // As an image, the drawing can run nothing whatever its words are.
  parse: ({ tokens }, svg) => [element("img", {
    src: `data:image/svg+xml,${encodeURIComponent(svg)}`,
    alt: tokens.map((each) => `${each.text}: ${each.relation}, ${tokens[each.head].text}`).join("; "),
  })],
  sentiment: ({ sentiment: { label, pos, neg, reason } }) => label
    ? [element("b", {}, POLARITIES[label]), soft(`${POLARITIES.pos} ${figure(pos)} · ${POLARITIES.neg} ${figure(neg)}`)]
    : [soft(t(`No answer: ${reason}.`, `无法判断：${reason}。`))],
};

form.onsubmit = (event) => {
  event.preventDefault();
  $(".analysis", section).hidden = false;
  for (const holder of section.querySelectorAll("[data-command]")) {
    const { command } = holder.dataset, view = element("div", {}, soft("…"));
    const errorLine = element("p", { className: "error", role: "alert" });
    holder.replaceChildren(view, errorLine);
    attempt(view, errorLine, async () => {
      const body = { texts: [form.elements.text.value], format: command === "parse" ? "svg" : undefined };
      const { documents, written } = await call(`v1/text/${command}`, body).finally(() => view.replaceChildren());
      const shown = VIEWS[command](documents[0], written);
      view.append(...(shown.length ? shown : [soft(t("None found.", "未发现。"))]));
    });
  }
};
