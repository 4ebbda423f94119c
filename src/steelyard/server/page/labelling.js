// Labelling a data set: getting rows to label, training again, and watching the score grow.
import { Card } from "./card.js";
import { count, counted, scoreFigure, t } from "./language.js";
import { Progress } from "./model.js";
import { Busy, Download, Input, OTHER, Problem, Select, TaskField } from "./parts.js";
import { Findings, NO_GOAL } from "./remedies.js";
import { Score, choices, isActive, metricTitle, states, useRuns } from "./runs.js";
import { call, filledIn, formatLike, stem } from "./server.js";
import { html, useAnswer, useFields, useState, useWork } from "./state.js";
import { fitOptions, trainingKey } from "./training.js";

const BATCH = 50;

function Growth({ runs }) {
  const points = runs.map((run) => run.score);
  const { metric } = points.at(-1);
  const span = (values) => [Math.min(...values), Math.max(...values)];
  const [few, many] = span(points.map((point) => point.labelled));
  const [low, high] = span(points.flatMap((point) => [point.low, point.high]));
  const x = (rows) => (many > few ? 80 + (230 * (rows - few)) / (many - few) : 195);
  const y = (value) => 130 - (115 * (value - low)) / (high - low || 1);
  const told = points.map((point) => `${point.labelled}: ${scoreFigure(point.value)}`).join("; ");
  return html`
    <svg
      id="growth"
      viewBox="0 0 340 180"
      role="img"
      aria-label=${`${metricTitle(metric)}. ${told}`}
    >
      <path class="axis" d="M52 8V138H332" />
      ${[low, high].map(
        (value) =>
          html`<text x="47" y=${y(value) + 4} text-anchor="end">${scoreFigure(value)}</text>`,
      )}
      ${[...new Set([few, many])].map(
        (rows) => html`<text x=${x(rows)} y="154" text-anchor="middle">${count(rows)}</text>`,
      )}
      <text x="192" y="174" text-anchor="middle">
        ${t(
          `${metricTitle(metric)} by labelled rows, with 95% intervals`,
          `${metricTitle(metric)} 随标注行数的变化（含 95% 区间）`,
        )}
      </text>
      <polyline
        points=${points.map((point) => `${x(point.labelled)},${y(point.value)}`).join(" ")}
      />
      ${points.map(
        (point) => html`
          <path class="interval" d=${`M${x(point.labelled)} ${y(point.low)}V${y(point.high)}`} />
          <circle cx=${x(point.labelled)} cy=${y(point.value)} r="4" />
        `,
      )}
    </svg>
  `;
}

// The choices of the column's last run or, before any, those under Train. The reading is the data
// set's.
function optionsFor(target, task, last, training, classes) {
  // eslint-disable-next-line no-unused-vars -- the reading options are named to leave them out
  const { sheet, header, encoding, decimal, dates, missing, ...options } =
    last?.options ?? (training.target === target ? fitOptions(training) : {});
  const isOtherTask = (task && task !== (options.task ?? "multiclass")) || classes.length > 2;
  return filledIn({ ...options, ...(isOtherTask && NO_GOAL), ...filledIn({ target, task }) });
}

function Session({ dataset, target, task }) {
  const path = `v1/datasets/${dataset.id}`;
  const [training] = useFields(trainingKey(dataset.key));
  const fetching = useWork();
  const fitting = useWork();
  const [batch, change] = useFields(`batch/${dataset.key}/${target}/${task}`, {
    rows: [],
    at: 0,
    history: [],
    classes: [],
  });
  const [notes, setNotes] = useState([]);
  const query = `target=${encodeURIComponent(target)}`;
  const given = useAnswer(target, () => call(`${path}/labels?${query}`), { every: () => 5000 });
  const { runs: all, reload } = useRuns();
  const runs = all?.filter((run) => run.dataset === dataset.id && run.target === target) ?? [];
  const [latest] = runs;
  const done = runs.filter((run) => run.state === "done");
  const added = new Set(given.data?.labels.filter((entry) => entry.label).map((entry) => entry.row))
    .size;
  const fair = done.filter(
    ({ score }) => score.value != null && !score.flattered && score.metric === done[0].score.metric,
  );
  const curve = fair
    .filter((run) => run === fair.find(({ score }) => score.labelled === run.score.labelled))
    .reverse();
  const options = optionsFor(target, task, done[0], training, batch.classes);
  const chosen = Object.entries(choices({ options }))
    .filter(([, value]) => value)
    .map((choice) => choice.join(t(": ", "：")));
  // A class keeps its key from batch to batch.
  const begin = (rows, { classes, task: found, separator, multiple }, isReview) =>
    change({
      rows,
      at: 0,
      history: [],
      isBegun: true,
      isReview,
      task: found ?? task,
      separator,
      multiple,
      classes: [...new Set([...batch.classes, ...(classes ?? [])])],
    });
  const suggested = (count) => {
    const { kind, drop, keep, separator } = options;
    return call(
      `${path}/suggest`,
      filledIn({ target, task: options.task, kind, drop, keep, separator, count }),
    );
  };

  const suggest = () =>
    fetching.run(async () => {
      const found = await suggested(BATCH);
      setNotes(found.findings.filter((finding) => finding.code.startsWith("encoder")));
      begin(found.suggestions, found, false);
    });
  const review = () =>
    fetching.run(async () => {
      const [{ suspects }, model] = await Promise.all([
        call(`v1/fits/${done[0].id}/suspects`),
        call(`v1/models/${done[0].id}`),
      ]);
      begin(suspects, model, true);
    });
  const revisit = () =>
    fetching.run(async () => {
      const about = batch.isBegun
        ? batch
        : await (done.length ? call(`v1/models/${done[0].id}`) : suggested(1));
      begin(
        (await call(`${path}/labelled?${query}`)).rows.map((row) => ({
          ...row,
          before: row.label,
        })),
        about,
        true,
      );
    });
  const train = () =>
    fitting.run(async () => (await call("v1/fits", { dataset: dataset.id, ...options }), reload()));
  const exported = async () =>
    (await call(`${path}/export`, { target, format: formatLike(dataset.file) })).out;
  const hasRow = batch.at < batch.rows.length;
  return html`
    <div class="using">
      <div>
        ${
          batch.isBegun &&
          !fetching.busy &&
          html`
            <${Card}
              batch=${batch}
              change=${change}
              save=${async (label) => {
                const stored = await call(
                  `${path}/labels`,
                  { ...filledIn({ target, task }), ...label },
                  "PUT",
                );
                given.reload();
                if (!dataset.labels[target]) dataset.reload();
                return stored;
              }}
            />
          `
        }
        <p>
          <button
            type="button"
            class=${hasRow && "plain"}
            aria-busy=${fetching.busy}
            onClick=${suggest}
          >
            ${t(`Suggest ${BATCH} rows`, `推荐 ${BATCH} 行`)}
          </button>
          ${
            done.length > 0 &&
            html`
              <button type="button" class="plain" onClick=${review}>
                ${t("Review suspect labels", "核对可疑标签")}
              </button>
            `
          }
          ${
            added > 0 &&
            html`
              <button type="button" class="plain" onClick=${revisit}>
                ${t("Go over the saved labels", "复查已保存的标签")}
              </button>
            `
          }
        </p>
        <${Busy} when=${fetching.busy}>
          ${t(
            "Choosing the rows. The first time, texts may take a minute or two…",
            "正在挑选。第一次处理文本可能需要一两分钟…",
          )}
        <//>
        <${Problem} error=${fetching.error} />
        <${Findings} findings=${notes} />
      </div>
      <div>
        <p id="given" role="status">
          ${t(`${counted(added, "label")} saved here.`, `已在这里保存 ${count(added)} 个标签。`)}
        </p>
        ${
          isActive(latest)
            ? html`<${Progress} job=${latest} />`
            : html`
                <button type="button" aria-busy=${fitting.busy} onClick=${train}>
                  ${t("Train on the labels so far", "用现有的标签训练")}
                </button>
              `
        }
        <${Download}
          plain
          path=${exported}
          name=${`${stem(dataset.name)}-${t("labelled", "已标注")}.${formatLike(dataset.file)}`}
        >
          ${t("Export the labelled table", "导出已标注的表格")}
        <//>
        <p class="soft" id="chosen">${chosen.join(" · ")}</p>
        <${Problem}
          error=${
            fitting.error ??
            (latest &&
              !isActive(latest) &&
              latest.state !== "done" && { message: latest.message ?? states()[latest.state] })
          }
        />
        ${
          done.length > 0 &&
          html`
            <p>
              <${Score} score=${done[0].score} />${" "}
              <a href=${`#model/${done[0].id}`}>${t("Its report", "查看报告")}</a>
            </p>
          `
        }
        ${curve.length > 0 && html`<${Growth} runs=${curve} />`}
      </div>
    </div>
  `;
}

export function Labelling({ dataset }) {
  const [training] = useFields(trainingKey(dataset.key));
  const names = dataset.targets;
  const usual =
    Object.keys(dataset.labels)[0] ?? (names.includes(training.target) ? training.target : "");
  const form = useFields(`label/${dataset.key}`, { column: usual });
  const { column, named } = form[0];
  const target = column === OTHER ? named?.trim() : column;
  const task = form[0].task || (Object.hasOwn(dataset.tasks, target) ? dataset.tasks[target] : "");
  return html`
    <div class="fields">
      <${Select}
        form=${form}
        name="column"
        title=${t("Column of labels", "标签所在的列")}
        blank=""
        also=${{ task: "" }}
        choices=${[...names, [OTHER, t("A new column…", "新建一列…")]]}
      />
      ${
        column === OTHER &&
        html`<${Input} form=${form} name="named" title=${t("Its name", "列名")} />`
      }
      <${TaskField} form=${[{ task }, form[1]]} />
    </div>
    ${
      target
        ? html`
            <${Session}
              key=${`${target}/${task}`}
              dataset=${dataset}
              target=${target}
              task=${task}
            />
          `
        : html`
            <p class="soft">
              ${t(
                "Choose the column that is blank where a row has no label yet.",
                "请选择标签所在的列：尚未标注的行在该列中为空白。",
              )}
            </p>
          `
    }
  `;
}
