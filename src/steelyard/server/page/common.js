// Users' text only ever becomes text nodes: nothing here writes HTML.

const asked = new URLSearchParams(location.search).get("lang") ?? navigator.language;
export const lang = asked.startsWith("zh") ? "zh" : "en";
export const t = (en, zh) => (lang === "zh" ? zh : en);
export const $ = (selector, within = document) => within.querySelector(selector);

export function translate(within) {
  if (lang === "zh") for (const each of within.querySelectorAll("[data-zh]")) each.textContent = each.dataset.zh;
  return within;
}

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A relative address would carry along any password that was typed into this one.
export const address = (path) => new URL(path.replace(/^\//, ""), location.origin + location.pathname);

export async function call(path, body, method = body === undefined ? "GET" : "POST") {
  const url = address(path);
  url.searchParams.set("lang", lang);
  const isJson = body !== undefined && !(body instanceof File);
  const request = isJson ? { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } } : { body };
  const reply = await fetch(url, { method, ...request }).catch(() => {
    throw new Error(t("The server cannot be reached. Is it still running?", "连接不上服务。它还在运行吗？"));
  });
  const content = await reply.json().catch(() => ({}));
  if (reply.ok) return content;
  const unexplained = t(`The server could not do this (${reply.status}).`, `服务未能完成（${reply.status}）。`);
  throw Object.assign(new Error(content.error ?? unexplained), { status: reply.status });
}

// Messages name the command line's options; here those are the page's fields.
const FIELDS = {
  encoding: ["Encoding", "编码"], sheet: ["Sheet", "工作表"], decimal: ["Decimal mark", "小数点"],
  dates: ["Order of dates", "日期顺序"], task: ["Task", "任务"], group: ["Group column", "分组列"],
  time: ["Time column", "时间列"], target: ["the column to predict", "要预测的列"], keep: ["Kind", "类型"],
  drop: ["Kind: not used", "类型：不使用"], pred: ["Predictions", "预测值"], score: ["Raw score", "原始得分"],
  proba: ["Probabilities", "概率"], positive: ["Positive class", "正类"], item: ["Item column", "条目列"],
  rater: ["Rater column", "评分者列"], label: ["Rating column", "评分列"], order: ["Order", "顺序"],
  level: ["Level", "尺度"], column: ["Raters' columns", "各评分者的列"],
};

const plainly = (message) =>
  message.replace(/--([a-z]+)\b(?!-)/g, (option, name) =>
    Object.hasOwn(FIELDS, name) ? `“${t(...FIELDS[name])}”` : option);

// Runs the work with the area marked busy, and puts any error beside its cause.
export async function attempt(area, errorLine, work) {
  errorLine.textContent = "";
  area.setAttribute("aria-busy", "true");
  try {
    await work();
    return true;
  } catch (error) {
    errorLine.textContent = plainly(error.message);
    return false;
  } finally {
    area.removeAttribute("aria-busy");
  }
}

export function onSubmit(form, errorLine, work) {
  form.onsubmit = (event) => {
    event.preventDefault();
    if (!form.hasAttribute("aria-busy")) attempt(form, errorLine, work);
  };
}

export const filledIn = (within) =>
  Object.fromEntries([...within.querySelectorAll(":is(input, select)[name]")]
    .filter((field) => field.value !== "").map((field) => [field.name, field.value]));

export const notes = (findings) =>
  element("ul", { className: "notes" },
    ...findings.map((each) => element("li", { className: each.severity }, plainly(each.message))));

export function offerColumns(select, names, chosen = select.value) {
  select.replaceChildren(new Option("", ""), ...names.map((name) => new Option(name, name)));
  select.value = names.includes(chosen) ? chosen : "";
}

export function showReport(holder, path) {
  const title = t("Report", "报告"), src = address(path);
  holder.replaceChildren(
    element("iframe", { title, src }),
    element("p", {},
      element("a", { href: src, target: "_blank" }, t("Open the report in full", "在新页面中打开报告")), " · ",
      element("a", { href: src, download: "report.html" }, t("Download it", "下载报告"))),
  );
}

export const figure = (value) => value.toLocaleString("en", Math.abs(value) >= 100
  ? { maximumFractionDigits: 1 } : { maximumSignificantDigits: Math.abs(value) >= 1 ? 4 : 3 });
