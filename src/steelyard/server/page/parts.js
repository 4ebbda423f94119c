// Fields and other small parts that many screens use.
import { figure, listed, t } from "./language.js";
import { address, download } from "./server.js";
import { html, useLayoutEffect, useRef, useState, useWork } from "./state.js";

const asPair = (choice) => (Array.isArray(choice) ? choice : [choice, choice]);

// `form` is the pair that useFields gives. A choice is a value, or a value and its title.
export const Select = ({ form: [fields, change], name, title, choices, blank, also = {} }) => html`
  <label>
    <span>${title}</span>
    <select
      name=${name}
      value=${fields[name] ?? ""}
      onChange=${(event) => change({ ...also, [name]: event.target.value })}
    >
      ${blank !== undefined && html`<option value="">${blank}</option>`}
      ${choices.map(asPair).map(([value, text]) => html`<option value=${value}>${text}</option>`)}
    </select>
  </label>
`;

export const Input = ({ form: [fields, change], name, title, live, ...more }) => {
  const set = (event) =>
    change({
      [name]:
        more.type === "number" && event.target.value
          ? event.target.valueAsNumber
          : event.target.value,
    });
  // What is being typed must outlast a redraw, so the field is told its value only when that
  // changes.
  const field = useRef();
  const value = fields[name] ?? "";
  useLayoutEffect(() => void (!live && (field.current.value = value)), [value]);
  return html`
    <label>
      <span>${title}</span>
      <input
        name=${name}
        ref=${field}
        defaultValue=${value}
        key=${name}
        onChange=${set}
        onInput=${live && set}
        ...${more}
      />
    </label>
  `;
};

export const Tick = ({ form: [fields, change], name, title }) => html`
  <label class="tick">
    <input
      type="checkbox"
      name=${name}
      checked=${!!fields[name]}
      onChange=${(event) => change({ [name]: event.target.checked })}
    />${" "}
    ${title}
  </label>
`;

// The choice that is no column, since no column can have this name.
export const OTHER = "\0";

export const toggled = (items = [], item) =>
  items.includes(item) ? items.filter((other) => other !== item) : [...items, item];

export const Ticks = ({ form: [fields, change], name, title, choices, also = {} }) => html`
  <fieldset name=${name}>
    <legend>${title}</legend>
    <div class="ticks">
      ${choices.map(asPair).map(
        ([value, text]) => html`
          <label class="tick">
            <input
              type="checkbox"
              checked=${!!fields[name]?.includes(value)}
              onChange=${() => change({ ...also, [name]: toggled(fields[name], value) })}
            />${" "}
            ${text}
          </label>
        `,
      )}
    </div>
  </fieldset>
`;

// The order is that in which the classes are ticked.
export const Order = ({ form, classes }) => html`
  <${Ticks}
    form=${form}
    name="order"
    title=${t(
      "Order (if they have one, tick them from the lowest up)",
      "顺序（如有高低之分，请从低到高依次勾选）",
    )}
    choices=${classes.map((label) => [
      label,
      form[0].order?.includes(label) ? `${form[0].order.indexOf(label) + 1}. ${label}` : label,
    ])}
  />
`;

export const Problem = ({ error, children }) =>
  error && html`<div class="error" role="alert">${error.message} ${children}</div>`;

export const Busy = ({ when, children }) =>
  when &&
  html`
    <p class="busy" role="status">
      <progress aria-hidden="true"></progress>${" "}
      ${children ?? t("Working…", "处理中…")}
    </p>
  `;

export function Download({ path, name, plain, children }) {
  const work = useWork();
  return html`
    <button
      type="button"
      class=${plain && "plain"}
      aria-busy=${work.busy}
      onClick=${() =>
        work.run(async () => download(typeof path === "function" ? await path() : path, name))}
    >
      ${children}
    </button>
    <${Problem} error=${work.error} />
  `;
}

export const Report = ({ path, name }) => html`
  <iframe title=${t("Report", "报告")} src=${address(path).href} key=${address(path).href}></iframe>
  <p>
    <a href=${address(path).href} target="_blank">
      ${t("Open the report in full", "在新页面中打开报告")}
    </a>
    ${" "}
    <${Download} plain path=${path} name=${`${name}.html`}>
      ${t("Download the report", "下载报告")}
    <//>
  </p>
`;

export function Drop({ use, accept, children }) {
  const [isOver, setOver] = useState(false);
  const work = useWork();
  const take = (file) => file && work.run(() => use(file));
  return html`
    <label
      class=${isOver ? "drop over" : "drop"}
      onDragOver=${() => setOver(true)}
      onDragLeave=${() => setOver(false)}
      onDrop=${(event) => (setOver(false), take(event.dataTransfer.files[0]))}
    >
      <span>${children}</span>
      <span class="button plain" aria-hidden="true">${t("Choose a file", "选择文件")}</span>
      <input
        type="file"
        accept=${accept}
        onChange=${({ target }) => (take(target.files[0]), (target.value = ""))}
      />
    </label>
    <${Busy} when=${work.busy} />
    <${Problem} error=${work.error} />
  `;
}

// One field for a list, which is typed with commas.
const asList = ([fields, change], name) => [
  { [name]: [fields[name] ?? []].flat().join(", ") },
  (typed) =>
    change({
      [name]: typed[name]
        .split(/[,，;；、]/)
        .map((entry) => entry.trim())
        .filter(Boolean),
    }),
];

export const SheetName = ({ form }) =>
  html`<${Input} form=${form} name="sheet" title=${t("Sheet", "工作表")} />`;

export const ReadingFields = ({ form, children }) => html`
  <div class="fields">
    ${children}
    <${Input}
      form=${form}
      name="header"
      type="number"
      min="0"
      title=${t("Header row", "表头所在行")}
    />
    <${Select}
      form=${form}
      name="encoding"
      title=${t("Encoding", "编码")}
      blank=${t("Automatic", "自动")}
      choices=${[
        "utf-8",
        "gb18030",
        "big5",
        "utf-16",
        "windows-1252",
        "shift_jis",
        "euc-kr",
        "windows-1251",
        "windows-1250",
      ]}
    />
    <${Select}
      form=${form}
      name="decimal"
      title=${t("Decimal mark", "小数点")}
      blank=${t("Automatic", "自动")}
      choices=${[
        ["point", "1,234.5"],
        ["comma", "1.234,5"],
      ]}
    />
    <${Select}
      form=${form}
      name="dates"
      title=${t("Order of dates", "日期顺序")}
      blank=${t("Automatic", "自动")}
      choices=${[
        ["day-first", t("Day first", "日/月/年")],
        ["month-first", t("Month first", "月/日/年")],
        ["year-first", t("Year first", "年/月/日")],
      ]}
    />
    <${Input}
      form=${asList(form, "missing")}
      name="missing"
      title=${t("Codes for missing", "缺失值代码")}
      placeholder="-999, -888"
    />
  </div>
`;

export const TaskField = ({ form, also }) => html`
  <${Select}
    form=${form}
    name="task"
    title=${t("Task", "任务")}
    blank=${t("Automatic", "自动")}
    also=${also}
    choices=${[
      ["multiclass", t("Classes", "分类")],
      ["multilabel", t("Tags", "多标签")],
      ["regression", t("Amounts", "数量")],
      ["extraction", t("Extraction", "信息抽取")],
    ]}
  />
`;

export const TagFields = ({ form }) => html`
  <${Input}
    form=${form}
    name="separator"
    title=${t("Mark between tags", "标签之间的符号")}
    placeholder=${t("Automatic", "自动")}
  />
  <${Select}
    form=${form}
    name="blank"
    title=${t("Blank cells", "空白单元格")}
    blank=${t("Automatic", "自动")}
    choices=${[
      ["no-tag", t("No tag", "没有标签")],
      ["unlabelled", t("Not labelled yet", "尚未标注")],
    ]}
  />
`;

export function taskInWords({ task, target, classes }) {
  if (task === "regression") return t("It is an amount.", "这是一个数量。");
  const shown =
    listed(classes.slice(0, 8).map((label) => `${label} (${target.class_rows[label]})`)) +
    (classes.length > 8 ? "…" : "");
  if (task === "extraction")
    return t(`Values are found in each row's text: ${shown}`, `从每行的文本中抽取：${shown}`);
  return task === "multilabel"
    ? t(
        `A row may have any of ${classes.length} tags: ${shown}`,
        `每行可以有多个标签，共 ${classes.length} 种：${shown}`,
      )
    : t(
        `A row has one of ${classes.length} classes: ${shown}`,
        `每行属于 ${classes.length} 个类别之一：${shown}`,
      );
}

const brief = (cell) => (/^-?\d+\.\d{7,}(e-\d+)?$/.test(cell) ? figure(Number(cell)) : cell);

export const Preview = ({ rows }) =>
  rows.length > 0 &&
  html`
    <div class="scroll" tabindex="0">
      <table class="preview">
        <thead>
          <tr>
            ${rows[0].map(([name]) => html`<th>${name}</th>`)}
          </tr>
        </thead>
        <tbody>
          ${rows.map(
            (cells) => html`
              <tr>
                ${cells.map(([, cell]) => html`<td><div>${brief(cell)}</div></td>`)}
              </tr>
            `,
          )}
        </tbody>
      </table>
    </div>
  `;
