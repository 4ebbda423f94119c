// Choosing what to predict. The table is inspected with the very options that the fit will have.
import { count, t } from "./language.js";
import {
  Busy,
  Input,
  OTHER,
  Problem,
  Select,
  TagFields,
  TaskField,
  Ticks,
  taskInWords,
} from "./parts.js";
import { Findings, Remedies, leaveOut, vouchFor } from "./remedies.js";
import { call, filledIn } from "./server.js";
import { html, useAnswer, useFields, useRef, useWork } from "./state.js";

export const kinds = () => ({
  number: t("number", "数值"),
  category: t("category", "类别"),
  text: t("text", "文本"),
  date: t("date", "日期"),
  id: t("id", "标识"),
});
export const splits = () => ({
  random: t("Random", "随机"),
  blocks: t("Blocks of rows", "相邻的行成段"),
});
export const efforts = () => ({
  quick: t("Quick", "快速"),
  standard: t("Standard", "标准"),
  best: t("Best (about ten times as long)", "最佳（约十倍时间）"),
});
export const trainingKey = (key) => `train/${key}`;

// What was chosen for one target says nothing of the next.
const OF_THE_TASK = { positive: "", goal: "", separator: "", blank: "" };
const OF_THE_TARGET = { ...OF_THE_TASK, task: "", keep: [] };

function inputOptions(fields, targets) {
  const others = (names = []) => names.filter((name) => !targets.includes(name));
  const kind = Object.fromEntries(
    Object.entries(fields.kind ?? {}).filter(([name]) => !targets.includes(name)),
  );
  return { kind, drop: others(fields.drop), keep: others(fields.keep) };
}

function inspected(fields) {
  const { task, positive, separator, blank, weight, group, time, split, pair } = fields;
  const target = fields.target === OTHER ? (fields.tags ?? []) : fields.target;
  if (!target || (Array.isArray(target) && target.length < 2))
    return filledIn(inputOptions(fields, []));
  const asked = {
    target,
    task: Array.isArray(target) ? "multilabel" : task,
    positive,
    separator,
    blank,
    weight,
    group,
    time,
    pair,
  };
  return filledIn({
    ...asked,
    split: !group && !time && split,
    ...inputOptions(fields, [target].flat()),
  });
}

export function fitOptions(fields) {
  const { goal, fp = 1, fn = 1, least = 90, effort, budget } = filledIn(fields);
  const goals = {
    cost: { cost: { fp, fn } },
    precision: { min_precision: least / 100 },
    recall: { min_recall: least / 100 },
  };
  return filledIn({ ...inspected(fields), ...goals[goal], effort, budget });
}

const MOST_PAIRED = 12; // columns, of which there are 66 pairs

function pairsOf(columns, offered) {
  const names = ["text", "id", "category"]
    .flatMap((kind) => columns.filter((column) => column.kind === kind))
    .map((column) => column.name)
    .filter((name) => offered.includes(name))
    .slice(0, MOST_PAIRED);
  return names.flatMap((first, at) =>
    names.slice(at + 1).map((second) => [`${first},${second}`, `${first} ~ ${second}`]),
  );
}

function Columns({ columns, found, form: [fields, change], hidden }) {
  const told = new Map(found?.columns.map((column) => [column.name, column]));
  const row = (plain) => {
    const { name, kind, used, reason, missing, summary } = told.get(plain.name) ?? plain;
    const isDropped = fields.drop?.includes(name);
    // Undoing one's own choice is not vouching for a column, so only the second tick keeps a leak.
    const use = () =>
      change(
        isDropped
          ? { drop: fields.drop.filter((dropped) => dropped !== name) }
          : (used ? leaveOut : vouchFor)(fields, [name]),
      );
    return html`
      <tr key=${name}>
        <td>
          <input
            type="checkbox"
            checked=${used && !isDropped}
            disabled=${kind === "empty"}
            aria-label=${t(`Use ${name}`, `使用 ${name}`)}
            onChange=${use}
          />
        </td>
        <th scope="row">${name}</th>
        <td>
          <select
            value=${fields.kind?.[name] ?? (kind === "empty" ? "id" : kind)}
            aria-label=${t(`Kind of ${name}`, `${name} 的类型`)}
            onChange=${(event) => change({ kind: { ...fields.kind, [name]: event.target.value } })}
          >
            ${Object.entries(kinds()).map(
              ([value, title]) => html`<option value=${value}>${title}</option>`,
            )}
          </select>
        </td>
        <td class="n">${count(missing)}</td>
        <td class="soft">
          ${
            isDropped
              ? t("Left out by you", "已由你去除")
              : reason
                ? t(`Not used: ${reason}`, `不使用：${reason}`)
                : (fields.keep?.includes(name)
                    ? t("Vouched for by you. ", "已由你确认使用。")
                    : "") + summary
          }
        </td>
      </tr>
    `;
  };
  return html`
    <div class="scroll">
      <table class="columns">
        <thead>
          <tr>
            <th>${t("Use", "使用")}</th>
            <th>${t("Column", "列")}</th>
            <th>${t("Kind", "类型")}</th>
            <th class="n">${t("Blank", "空白")}</th>
            <th>${t("Values", "取值")}</th>
          </tr>
        </thead>
        <tbody>${columns.filter((column) => !hidden.includes(column.name)).map(row)}</tbody>
      </table>
    </div>
  `;
}

const Goal = ({ form, found }) => html`
  <${Select}
    form=${form}
    name="positive"
    title=${t("Positive class", "正类")}
    choices=${found.classes}
    blank=${
      form[0].positive
        ? t("Automatic", "自动")
        : t(`Automatic: ${found.positive}`, `自动：${found.positive}`)
    }
  />
  <${Select}
    form=${form}
    name="goal"
    title=${t("Set the threshold for", "阈值的目标")}
    blank=${t("The best score", "得分最高")}
    choices=${[
      ["cost", t("The lowest cost", "代价最低")],
      ["precision", t("A least precision", "保证精确率")],
      ["recall", t("A least recall", "保证召回率")],
    ]}
  />
  ${
    form[0].goal === "cost"
      ? html`
          <${Input}
            form=${form}
            live
            name="fp"
            type="number"
            min="0.001"
            step="any"
            placeholder="1"
            title=${t("Cost of a false alarm", "误报的代价")}
          />
          <${Input}
            form=${form}
            live
            name="fn"
            type="number"
            min="0.001"
            step="any"
            placeholder="1"
            title=${t("Cost of a miss", "漏报的代价")}
          />
        `
      : form[0].goal &&
        html`
          <${Input}
            form=${form}
            live
            name="least"
            type="number"
            min="1"
            max="100"
            step="any"
            placeholder="90"
            title=${t("At least (%)", "至少（%）")}
          />
        `
  }
`;

export function Training({ dataset }) {
  const form = useFields(trainingKey(dataset.key));
  const [fields, change] = form;
  const work = useWork();
  const asked = inspected(fields);
  const look = useAnswer(asked, () => call("v1/inspect", { dataset: dataset.id, ...asked }));
  const found = look.data;
  const own = dataset.columns.map((column) => column.name);
  const targets = [asked.target ?? []].flat();
  const others = own.filter((name) => !targets.includes(name));
  const said = useRef();
  const last = useRef({});
  const isUnfolded = useRef();
  // The fields stay while the table is checked again, so that the keyboard's focus does.
  if (!look.busy || last.current.target !== fields.target)
    last.current = { target: fields.target, found };
  const known = last.current.found;
  const chosen = Object.keys(filledIn(fields)).filter((name) => !["target", "tags"].includes(name));
  isUnfolded.current ||= ["group", "time", "split", "weight", "pair", "budget"].some(
    (name) => fields[name],
  );
  const told = new Set(dataset.notes.map((note) => note.message));
  const none = t("None", "无");
  function apply({ missing, ...changes }) {
    said.current.focus();
    missing ? dataset.read({ missing }) : change({ ...(changes.task && OF_THE_TASK), ...changes });
  }
  const isTags =
    known?.task === "multilabel" || asked.task === "multilabel" || fields.separator || fields.blank;
  function train(event) {
    event.preventDefault();
    const from = location.hash;
    const options = fitOptions({ ...fields, goal: found.task === "binary" && fields.goal });
    work.run(async () => {
      const { id } = await call("v1/fits", { dataset: dataset.id, ...options });
      if (location.hash === from) location.hash = `model/${id}`;
    });
  }
  return html`
    <form onSubmit=${train}>
      <${Select}
        form=${form}
        name="target"
        title=${t("Column to predict", "要预测的列")}
        blank=""
        also=${OF_THE_TARGET}
        choices=${[
          ...dataset.targets,
          [OTHER, t("Several yes/no columns, as tags…", "多个“是/否”列，作为多标签…")],
        ]}
      />
      ${
        fields.target === OTHER &&
        html`
          <${Ticks}
            form=${form}
            name="tags"
            title=${t("A column for each tag", "每个标签一列")}
            choices=${own}
            also=${{ keep: [] }}
          />
        `
      }
      <div class="task" ref=${said} tabindex="-1" aria-live="polite">
        <${Busy} when=${look.busy}>${t("Checking the table…", "正在检查表格…")}<//>
        <${Problem} error=${look.error}>
          <${Remedies} finding=${look.error} options=${fields} apply=${apply} />
          ${
            chosen.length > 0 &&
            html`
              <button
                type="button"
                class="plain small"
                onClick=${() => apply(Object.fromEntries(chosen.map((name) => [name, undefined])))}
              >
                ${t("Put every choice back to automatic", "把所有选项恢复为自动")}
              </button>
            `
          }
        <//>
        ${found?.task && html`<p>${taskInWords(found)}</p>`}
        ${
          found &&
          html`
            <${Findings}
              findings=${found.findings.filter((finding) => !told.has(finding.message))}
              options=${fields}
              apply=${apply}
            />
          `
        }
      </div>
      <div class="fields">
        <${Select}
          form=${[{ effort: "standard", ...fields }, change]}
          name="effort"
          title=${t("Effort", "投入程度")}
          choices=${Object.entries(efforts())}
        />
        ${fields.target !== OTHER && html`<${TaskField} form=${form} also=${OF_THE_TASK} />`}
        ${known?.task === "binary" && html`<${Goal} form=${form} found=${known} />`}
        ${isTags && html`<${TagFields} form=${form} />`}
      </div>
      <details open=${isUnfolded.current || undefined}>
        <summary>${t("More options", "更多选项")}</summary>
        <div class="fields">
          <${Select}
            form=${form}
            name="group"
            title=${t("Group column", "分组列")}
            blank=${none}
            choices=${others}
            also=${{ split: "" }}
          />
          <${Select}
            form=${form}
            name="time"
            title=${t("Time column", "时间列")}
            blank=${none}
            choices=${[...new Set([...others, fields.time].filter(Boolean))]}
            also=${{ split: "" }}
          />
          <${Select}
            form=${form}
            name="split"
            title=${t("Split", "划分方式")}
            blank=${t("Automatic", "自动")}
            choices=${Object.entries(splits())}
            also=${{ group: "", time: "" }}
          />
          <${Select}
            form=${form}
            name="weight"
            title=${t("Weight column", "权重列")}
            blank=${none}
            choices=${dataset.columns
              .filter((column) => column.kind === "number" && others.includes(column.name))
              .map((column) => column.name)}
          />
          <${Select}
            form=${form}
            name="pair"
            title=${t("Columns to compare", "要比较的两列")}
            blank=${t("Automatic", "自动")}
            choices=${[["none", none], ...pairsOf(dataset.columns, others)]}
          />
          <${Input}
            form=${form}
            live
            name="budget"
            type="number"
            min="1"
            title=${t("Time limit (seconds)", "时间上限（秒）")}
          />
        </div>
      </details>
      <button disabled=${!found?.task || look.busy} aria-busy=${work.busy}>
        ${t("Start training", "开始训练")}
      </button>
      <${Problem} error=${work.error} />
      <h2>${t("What it learns from", "用哪些列来学习")}</h2>
      <${Columns} columns=${dataset.columns} found=${found} form=${form} hidden=${targets} />
    </form>
  `;
}
