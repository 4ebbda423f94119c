// A model's answers for one row, and for a file.
import { count, counted, figure, percent, t } from "./language.js";
import {
  Busy,
  Download,
  Drop,
  Input,
  Preview,
  Problem,
  ReadingFields,
  Select,
  SheetName,
} from "./parts.js";
import { Findings } from "./remedies.js";
import { call, filledIn, formatLike, stem, upload } from "./server.js";
import { html, useAnswer, useFields, useState } from "./state.js";

const COVERAGE = 0.9;
const REASONS = 3;
const CLASSES_SHOWN = 5;
const ROWS_SHOWN = 10;

function Field({
  column: { name, kind, labels, unit, scale, clock, low, high },
  at,
  form: [cells, change],
}) {
  const bound = (key) => ({
    value: cells[key] ?? "",
    onInput: (event) => change({ [key]: event.target.value }),
  });
  const range =
    low != null &&
    !clock &&
    t(
      `seen: ${figure(low / scale)} to ${figure(high / scale)}`,
      `见过的范围：${figure(low / scale)} 到 ${figure(high / scale)}`,
    );
  // The browser reads numbers and dates in the user's own way, so no decimal mark or order is in
  // doubt.
  const inputs = {
    text: html`<textarea rows="2" ...${bound(at)}></textarea>`,
    number: clock
      ? html`<input placeholder=${clock} ...${bound(at)} />`
      : html`<input type="number" step="any" ...${bound(at)} />`,
    date: html`
      <span class="moment">
        <input type="date" aria-label=${name} ...${bound(at)} />
        <input
          type="time"
          aria-label=${t(`Time of day of ${name}`, `${name} 的时刻`)}
          ...${bound(`${at} time`)}
        />
      </span>
    `,
    category: html`
      <input list=${`labels-${at}`} ...${bound(at)} />
      <datalist id=${`labels-${at}`}>
        ${labels.map((label) => html`<option value=${label} />`)}
      </datalist>
    `,
  };
  return html`
    <label class=${["text", "date"].includes(kind) ? "long" : ""}>
      <span>${name}${unit && ` (${unit})`}</span>
      ${inputs[kind]}${range && html`<small>${range}</small>`}
    </label>
  `;
}

function cellOf({ kind, scale, clock }, at, cells) {
  if (!cells[at]) return null;
  if (kind === "date") return `${cells[at]} ${cells[`${at} time`] ?? ""}`.trim();
  return kind === "number" && !clock ? Number((cells[at] * scale).toPrecision(15)) : cells[at];
}

function Answer({
  model: { classes, task, multiple, scale },
  found: {
    predictions: [row],
    added_columns: added,
    findings,
    note,
  },
}) {
  const shares = (classes ?? [])
    .map((label, at) => [label, row[added[at + 1]]])
    .sort((a, b) => b[1] - a[1])
    .slice(0, CLASSES_SHOWN);
  const extra = (name) =>
    added
      .slice(1 + (classes?.length ?? 0))
      .filter((column) => column.startsWith(name))
      .map((column) => row[column])
      .filter((cell) => cell != null);
  const [low] = extra("low");
  const [high] = extra("high");
  const [possible] = extra("possible");
  const amount = (value) => figure(value / scale) + (multiple ?? "");
  return html`
    <b>${classes ? String(row[added[0]]) || t("No tag", "没有标签") : amount(row[added[0]])}</b>
    ${
      low != null &&
      html`
        <p>
          ${t(
            `Nine times in ten, the truth is in a range like ${amount(low)} to ${amount(high)}.`,
            `十次里有九次，真实值会落在这样的范围内：${amount(low)} 到 ${amount(high)}。`,
          )}
        </p>
      `
    }
    ${
      classes &&
      html`
        <p class="soft">
          ${shares.map(([label, share]) => `${label}${t(": ", "：")}${percent(share)}`).join(" · ")}
        </p>
      `
    }
    ${
      possible &&
      possible !== String(row[added[0]]) &&
      html`
        <p>
          ${t(
            `To be right nine times in ten, allow for: ${possible}`,
            `若要十次里对九次，应考虑：${possible}`,
          )}
        </p>
      `
    }
    ${note && task !== "multilabel" && html`<p>${note}</p>`}
    <ul class="reasons">
      ${extra("reason_").map((reason) => html`<li>${reason}</li>`)}
    </ul>
    <small>
      ${t(
        "A reason shows what the model relies on. It is not a cause.",
        "理由说明的是模型依据什么，而不是因果关系。",
      )}
    </small>
    <${Findings} findings=${findings} />
  `;
}

// After the spans and their probabilities, each field has a column of values and one of chances.
function Extracted({
  model: { classes },
  found: {
    predictions: [row],
    added_columns: added,
  },
}) {
  return classes.map((field, at) => {
    const [value, chance] = [row[added[2 + 2 * at]], row[added[3 + 2 * at]]];
    return html`
      <p>${field}${t(": ", "：")}${value ?? "–"} <small>${value && percent(chance)}</small></p>
    `;
  });
}

export function OneRow({ path, model }) {
  const form = useFields(`row/${path}`);
  const [asked, setAsked] = useState(null);
  const row = Object.fromEntries(
    model.columns.map((column, at) => [column.name, cellOf(column, at, form[0])]),
  );
  // An answer stands only for as long as the row that it is of.
  const isCurrent = asked === JSON.stringify(row);
  const isEmpty = Object.values(row).every((cell) => cell === null);
  const extracts = model.task === "extraction";
  const body = filledIn({
    rows: [row],
    reasons: !extracts && REASONS,
    coverage: model.ranges && COVERAGE,
  });
  const { data, error, busy, reload } = useAnswer(isCurrent && !isEmpty ? row : null, () =>
    call(`${path}/predict`, body),
  );
  return html`
    <form
      class="one"
      onSubmit=${(event) => (
        event.preventDefault(),
        isCurrent ? reload() : setAsked(JSON.stringify(row))
      )}
    >
      <div class="fields">
        ${model.columns.map(
          (column, at) => html`<${Field} column=${column} at=${at} form=${form} />`,
        )}
      </div>
      <button aria-busy=${busy}>${t("Predict", "预测")}</button>
      <${Problem}
        error=${
          isCurrent && isEmpty ? { message: t("Fill in a field first.", "请先填写内容。") } : error
        }
      />
      <div class="answer" aria-live="polite">
        <${Busy} when=${busy} />
        ${data && html`<${extracts ? Extracted : Answer} model=${model} found=${data} />`}
      </div>
    </form>
  `;
}

export function WholeFile({ path, model }) {
  const form = useFields(`file/${path}`);
  const [fields, change] = form;
  const [file, setFile] = useState(null);
  const [reading, setReading] = useState({});
  const [asked, setAsked] = useState(null);
  const sets = useAnswer("datasets", () => call("v1/datasets")).data?.datasets ?? [];
  const kept = sets.find((dataset) => dataset.id === fields.dataset);
  const name = file?.name ?? kept?.file;
  const body =
    name &&
    filledIn({
      ...(file ? { upload: file.upload, ...reading } : { dataset: kept.id }),
      format: formatLike(name),
      reasons: Number(fields.reasons) || null,
      coverage: Number(fields.coverage) || null,
      top: fields.top,
      top_class: fields.top && fields.top_class,
    });
  const isCurrent = body && asked === JSON.stringify(body);
  const { data, error, busy, reload } = useAnswer(isCurrent ? body : null, () =>
    call(`${path}/predict-file`, body),
  );
  const use = async (own) => (
    setFile({ name: own.name, upload: await upload(own) }),
    setReading({}),
    change({ dataset: "" })
  );
  const readingForm = [reading, (changes) => setReading({ ...reading, ...changes })];
  const none = t("None", "不需要");
  const rows = data && (data.top ?? data.rows);
  return html`
    <form
      class="file"
      onSubmit=${(event) => (
        event.preventDefault(),
        isCurrent ? reload() : setAsked(JSON.stringify(body))
      )}
    >
      <${Drop} use=${use}>${file?.name ?? t("Drop a spreadsheet here", "把表格拖到这里")}<//>
      <div class="fields">
        <${Select}
          form=${[fields, (changes) => (setFile(null), change(changes))]}
          name="dataset"
          title=${t("Or a data set", "或选一个数据集")}
          blank=""
          choices=${sets.map((dataset) => [dataset.id, dataset.title])}
        />
        ${
          model.task !== "extraction" &&
          html`<${Select}
          form=${form}
          name="reasons"
          title=${t("Reasons for each row", "每行的理由")}
          blank=${none}
          choices=${["1", "3", "5"]}
        />`
        }
        ${
          model.ranges &&
          html`
            <${Select}
              form=${form}
              name="coverage"
              title=${t("Range", "范围")}
              blank=${none}
              choices=${[
                ["0.8", "80%"],
                ["0.9", "90%"],
                ["0.95", "95%"],
              ]}
            />
          `
        }
        ${
          model.task !== "extraction" &&
          html`<${Input}
          form=${form}
          live
          name="top"
          type="number"
          min="1"
          max="1000000"
          title=${t("Keep the top", "只保留前若干行")}
          placeholder=${t("All rows", "全部")}
        />`
        }
        ${
          fields.top &&
          model.classes &&
          html`
            <${Select}
              form=${form}
              name="top_class"
              title=${t("Rank by", "排序依据")}
              choices=${model.classes}
              blank=${model.positive ?? t("Each row's answer", "各行的回答")}
            />
          `
        }
      </div>
      ${
        file &&
        html`
          <details open=${!!error || undefined}>
            <summary>${t("How it is read", "读取方式")}</summary>
            <${ReadingFields} key=${file.upload} form=${readingForm}>
              <${SheetName} form=${readingForm} />
            <//>
          </details>
        `
      }
      <button disabled=${!body} aria-busy=${busy}>${t("Predict the file", "预测这个文件")}</button>
      <div class="outcome" aria-live="polite">
        <${Busy} when=${busy} />
        <${Problem} error=${error} />
        ${
          data &&
          !busy &&
          html`
            <p>
              ${
                data.top
                  ? t(
                      `Kept the top ${count(rows)} of ${counted(data.rows, "row")}, in order.`,
                      `已从 ${count(data.rows)} 行中按顺序保留前 ${count(rows)} 行。`,
                    )
                  : t(`Predicted ${counted(rows, "row")}.`, `已预测 ${count(rows)} 行。`)
              }
            </p>
            <${Download}
              path=${data.out}
              name=${`${stem(name)}-${model.target}-${t("predictions", "预测结果")}.${body.format}`}
            >
              ${t("Download the predictions", "下载预测结果")}
            <//>
            <${Findings} findings=${data.findings} />
            <${Preview} rows=${data.preview.slice(0, ROWS_SHOWN)} />
          `
        }
      </div>
    </form>
  `;
}
