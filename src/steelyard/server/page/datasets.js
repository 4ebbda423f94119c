// The list of data sets, and one data set with its tabs.
import { Labelling } from "./labelling.js";
import { count, counted, listed, size, t, when } from "./language.js";
import { Agreement, Comparison, Scoring } from "./measure.js";
import { Busy, Drop, Problem, ReadingFields, Select, SheetName } from "./parts.js";
import { Findings } from "./remedies.js";
import { Runs } from "./runs.js";
import { call, filledIn, keyOf, upload } from "./server.js";
import { html, useAnswer, useLayoutEffect, useWork } from "./state.js";
import { ColumnText } from "./text.js";
import { Training } from "./training.js";

export function Datasets() {
  const { data, error, reload } = useAnswer("datasets", () => call("v1/datasets"), {
    every: () => 5000,
  });
  const work = useWork();
  async function add(file) {
    const from = location.hash;
    const { id } = await call("v1/datasets", { upload: await upload(file) });
    if (location.hash === from) location.hash = `data/${id}`;
  }
  function remove({ id, title: name }) {
    if (
      !confirm(
        t(`Delete ${name}, with its labels and its runs?`, `要删除 ${name} 及其标注和训练吗？`),
      )
    )
      return;
    work.run(
      async () => (
        await call(`v1/datasets/${id}`, undefined, "DELETE"),
        reload(),
        document.querySelector("h1").focus()
      ),
    );
  }
  const facts = ({ created, labels, runs, bytes }) => {
    const given = Object.values(labels).reduce((a, b) => a + b, 0);
    return [
      when(created),
      t(counted(runs, "run"), `${runs} 次训练`),
      given > 0 && t(`${counted(given, "label")} added`, `新增 ${count(given)} 个标签`),
      size(bytes),
    ];
  };
  return html`
    <h1 tabindex="-1">${t("Data sets", "数据集")}</h1>
    <p class="soft">
      ${t(
        "Add a table to train a model on it, label its rows, score predictions, measure how far raters agree, or analyse a column of text.",
        "添加一张表格，就可以用它训练模型、标注各行、评估预测、衡量评分者的一致性，或分析一列文本。",
      )}
    </p>
    <${Drop} use=${add}>
      ${t("Drop a spreadsheet here (Excel, CSV, Parquet)", "把表格拖到这里（Excel、CSV、Parquet）")}
    <//>
    <${Problem} error=${error ?? work.error} />
    <ul class="entries">
      ${data?.datasets.map(
        (dataset) => html`
          <li key=${dataset.id}>
            <div>
              <a href=${`#data/${dataset.id}`}>${dataset.title}</a>
              <small>${facts(dataset).filter(Boolean).join(" · ")}</small>
            </div>
            <button
              type="button"
              class="plain small"
              aria-label=${t(`Delete ${dataset.title}`, `删除 ${dataset.title}`)}
              onClick=${() => remove(dataset)}
            >
              ${t("Delete", "删除")}
            </button>
          </li>
        `,
      )}
    </ul>
    ${
      data &&
      html`
        <p class="soft" id="space">
          ${t(
            `A copy of each table is kept, with its labels and its runs, until you delete it. Your own file is never changed. Together they take ${size(data.bytes)} in ${data.folder}.`,
            `每张表格的副本及其标注和训练会一直保留，直到你删除为止；你自己的文件不会被改动。它们共占用 ${size(data.bytes)}，位于 ${data.folder}。`,
          )}
        </p>
      `
    }
  `;
}

const tabs = () => ({
  train: [t("Train", "训练"), Training],
  runs: [t("Runs", "历次训练"), Runs],
  label: [t("Label", "标注"), Labelling],
  score: [t("Score", "评估"), Scoring],
  compare: [t("Compare", "比较"), Comparison],
  agree: [t("Agreement", "一致性"), Agreement],
  text: [t("Text", "文本"), ColumnText],
});

export function Dataset({ id, tab }) {
  const kept = useAnswer(id, () => call(`v1/datasets/${id}`));
  const work = useWork();
  const { name, reading, sheets } = kept.data ?? {};
  // Every call names the data set, and the server reads it in the one way that is kept with it.
  const table = useAnswer(reading && [id, reading], () => call("v1/inspect", { dataset: id }));
  const patch = (changes) =>
    work.run(async () => (await call(`v1/datasets/${id}`, changes, "PATCH"), kept.reload()));
  const read = (changes) => patch({ reading: filledIn({ ...reading, ...changes }) });
  const sheetForm = [
    reading,
    ({ sheet }) =>
      work.run(async () => {
        location.replace(
          `#data/${(await call(`v1/datasets/${id}/sheet`, { sheet })).id}/${tab ?? "train"}`,
        );
      }),
  ];
  const rename = () =>
    patch({ name: prompt(t("A name for this data set", "给这个数据集起个名字"), name) });
  useLayoutEffect(
    () =>
      void (
        document.activeElement === document.body &&
        document.querySelector("h1")?.focus({ preventScroll: true })
      ),
    [!kept.data],
  );
  if (!kept.data) return html`<${Problem} error=${kept.error} />`;
  const shown = Object.hasOwn(tabs(), tab) ? tab : "train";
  const [, Tab] = tabs()[shown];
  const { rows, columns, source, findings } = table.data ?? {};
  const facts = table.data && [
    t(counted(rows, "row"), `${count(rows)} 行`),
    t(counted(columns.length, "column"), `${columns.length} 列`),
    source.encoding?.toUpperCase(),
  ];
  // What is said of copies and ids belongs with training.
  const notes =
    findings?.filter(
      (finding) => !["duplicate-rows", "ids-left-out", "counter-used"].includes(finding.code),
    ) ?? [];
  const targets = [
    ...new Set([...(columns ?? []).map((column) => column.name), ...Object.keys(kept.data.labels)]),
  ];
  return html`
    <div class="titled">
      <h1 tabindex="-1">${name}</h1>
      <button type="button" class="plain small" onClick=${rename}>${t("Rename", "重命名")}</button>
    </div>
    ${
      sheets.length > 1 &&
      html`
        <${Select} form=${sheetForm} name="sheet" title=${t("Sheet", "工作表")} choices=${sheets} />
      `
    }
    <${Busy} when=${table.busy && !table.data}>${t("Reading…", "正在读取…")}<//>
    <${Problem} error=${work.error ?? table.error} />
    ${facts && html`<p class="soft" id="facts">${listed(facts.filter(Boolean))}</p>`}
    <details
      id="reading"
      open=${!!table.error || notes.some((note) => note.severity === "warning") || undefined}
    >
      <summary>
        ${t("How it is read", "读取方式")}${
          notes.length > 0 && t(` (${counted(notes.length, "note")})`, `（${notes.length} 条说明）`)
        }
      </summary>
      <${Findings} findings=${notes} />
      <${ReadingFields} form=${[reading, read]}>
        ${table.error && !sheets.length && html`<${SheetName} form=${sheetForm} />`}
      <//>
    </details>
    ${
      table.data &&
      html`
        <nav class="tabs">
          ${Object.entries(tabs()).map(
            ([key, [title]]) => html`
              <a href=${`#data/${id}/${key}`} aria-current=${key === shown ? "page" : null}>
                ${title}
              </a>
            `,
          )}
        </nav>
        <section id=${shown} key=${JSON.stringify([shown, reading])}>
          <${Tab}
            dataset=${{
              id,
              name,
              file: kept.data.file,
              labels: kept.data.labels,
              tasks: kept.data.tasks,
              columns,
              targets,
              notes,
              key: keyOf(id, reading),
              read,
              reload: kept.reload,
            }}
          />
        </section>
      `
    }
  `;
}
