// Runs side by side, and the list of all models.
import { count, counted, listed, scoreFigure, t, when } from "./language.js";
import { Busy, Drop, Problem, toggled } from "./parts.js";
import { call, upload } from "./server.js";
import { html, useAnswer, useFields, useWork } from "./state.js";
import { efforts, kinds, splits } from "./training.js";

export const states = () => ({
  queued: t("Waiting for its turn", "排队中"),
  running: t("Training", "训练中"),
  done: t("Done", "已完成"),
  failed: t("Failed", "失败"),
  cancelled: t("Cancelled", "已取消"),
  interrupted: t("Cut off when the server stopped", "因服务停止而中断"),
});
export const isActive = (job) => ["queued", "running"].includes(job?.state);
export const metricTitle = (name) =>
  ({
    macro_f1: t("Macro F1", "宏平均 F1"),
    micro_f1: t("Micro F1", "微平均 F1"),
    rmse: "RMSE",
    mae: "MAE",
    roc_auc: "ROC AUC",
    accuracy: t("Accuracy", "准确率"),
  })[name] ?? name;

export function useRuns() {
  const answer = useAnswer("fits", () => call("v1/fits"), {
    every: (data) => (data?.fits.some(isActive) ? 500 : 3000),
  });
  return { ...answer, runs: answer.data?.fits };
}

export const titleOf = (job) =>
  job.title ?? `${job.name} → ${job.target}${job.number ? ` #${job.number}` : ""}`;

export function Score({ score }) {
  if (score?.value == null) return "";
  const tested = html`
    ${metricTitle(score.metric)}${" "}
    <b>${scoreFigure(score.value)}</b>${" "}
    <span class="nowrap">(${scoreFigure(score.low)} – ${scoreFigure(score.high)})</span>
  `;
  return html`
    <span class="score">
      ${
        score.flattered
          ? html`
              <span class="doubt">${t("Likely too good to be true", "得分多半虚高")}</span>
              <s>${tested}</s>
            `
          : tested
      }
      ${
        score.random_split != null &&
        html`
          <small>
            ${t(
              `about ${scoreFigure(score.random_split)} under a random split`,
              `随机划分下约为 ${scoreFigure(score.random_split)}`,
            )}
          </small>
        `
      }
    </span>
  `;
}

// Each of a run's choices in words, under its title.
export function choices({ options = {}, target, score, reviewed }) {
  const {
    effort = "standard",
    kind = {},
    cost,
    min_precision: precision,
    min_recall: recall,
    split,
    task,
    blank,
  } = options ?? {};
  return {
    [t("Predicts", "预测")]: target,
    [t("Labelled rows", "有标签的行")]: score?.labelled && count(score.labelled),
    [t("Labels reviewed", "已核对的标签")]: reviewed > 0 && count(reviewed),
    [t("Effort", "投入程度")]: efforts()[effort].replace(/ ?[(（].*/, ""),
    [t("Task", "任务")]:
      (task &&
        {
          regression: t("Amounts", "数量"),
          multilabel: t("Tags", "多标签"),
          extraction: t("Extraction", "信息抽取"),
        }[task]) ||
      (task && t("Classes", "分类")),
    [t("Left out", "不使用")]: listed(options?.drop ?? []),
    [t("Vouched for", "确认使用")]: listed(options?.keep ?? []),
    [t("Kinds", "类型")]: listed(
      Object.entries(kind).map(([name, columnKind]) => `${name}: ${kinds()[columnKind]}`),
    ),
    [t("Split", "划分方式")]: listed(
      [options?.group, options?.time, splits()[split]].filter(Boolean),
    ),
    [t("Positive class", "正类")]: options?.positive,
    [t("Threshold", "阈值")]: cost
      ? t(`false alarm ${cost.fp}, miss ${cost.fn}`, `误报 ${cost.fp}，漏报 ${cost.fn}`)
      : precision
        ? t(`precision ${precision}`, `精确率 ${precision}`)
        : recall && t(`recall ${recall}`, `召回率 ${recall}`),
    [t("Weights", "权重")]: options?.weight,
    [t("Columns to compare", "要比较的两列")]:
      options?.pair === "none" ? t("None", "无") : options?.pair,
    [t("Blank cells", "空白单元格")]:
      blank && (blank === "no-tag" ? t("No tag", "没有标签") : t("Not labelled yet", "尚未标注")),
    [t("Time limit", "时间上限")]: options?.budget,
    [t("Reading", "读取方式")]: listed(
      ["header", "encoding", "missing"]
        .flatMap((name) => options?.[name])
        .filter((value) => value != null),
    ),
  };
}

function Remove({ job, then }) {
  const work = useWork();
  const remove = () =>
    confirm(t("Delete this model and its report?", "要删除这个模型及其报告吗？")) &&
    work.run(
      async () => (
        await call(`v1/fits/${job.id}`, undefined, "DELETE"),
        then(),
        document.querySelector("h1").focus()
      ),
    );
  return html`
    <button
      type="button"
      class="plain small"
      aria-label=${t(`Delete ${titleOf(job)}`, `删除 ${titleOf(job)}`)}
      onClick=${remove}
    >
      ${t("Delete", "删除")}
    </button>
    <${Problem} error=${work.error} />
  `;
}

function Verdict({ ids }) {
  const { data, error, busy } = useAnswer(ids, () => call("v1/fits/compare", { fits: ids }));
  const basis = data?.shared_rows
    ? t(
        `This goes by the ${count(data.shared_rows)} rows that all of them were tested on.`,
        `依据的是它们共同测试过的 ${count(data.shared_rows)} 行。`,
      )
    : t(
        "They were tested on different rows, so this goes by their intervals, and only a wide gap shows.",
        "它们的测试行不同，因此依据的是各自的区间，只有较大的差距才看得出来。",
      );
  return html`
    <div id="verdict" aria-live="polite">
      <${Busy} when=${busy} />
      <${Problem} error=${error} />
      ${
        data &&
        html`
          <ul>
            ${data.comparisons.map((comparison) => html`<li>${comparison.sentence}</li>`)}
          </ul>
          <p class="soft">${basis}</p>
        `
      }
    </div>
  `;
}

export function Runs({ dataset }) {
  const { runs: all, error, reload } = useRuns();
  const [{ ticked }, change] = useFields(`runs/${dataset.id}`);
  const runs = all?.filter((run) => run.dataset === dataset.id) ?? [];
  const said = runs.map(choices);
  const differing = Object.keys(said[0] ?? {}).filter(
    (title) => new Set(said.map((chosen) => chosen[title] || "")).size > 1,
  );
  const done = runs.filter((run) => run.state === "done");
  const alike = done.filter(
    (run) => run.target === done[0].target && run.score.task === done[0].score.task,
  );
  const compared = (ticked ?? alike.slice(0, 2).map((run) => run.id)).filter((id) =>
    done.some((run) => run.id === id),
  );
  if (all && !runs.length)
    return html`
      <p class="soft">${t("No runs yet. Train one first.", "还没有训练过，请先训练一次。")}</p>
    `;
  return html`
    <${Problem} error=${error} />
    <ul class="entries">
      ${runs.map(
        (job, at) => html`
          <li key=${job.id}>
            <input
              type="checkbox"
              checked=${compared.includes(job.id)}
              disabled=${job.state !== "done"}
              aria-label=${t(`Compare #${job.number}`, `比较 #${job.number}`)}
              onChange=${() => change({ ticked: toggled(compared, job.id) })}
            />
            <div class="run">
              <div>
                <a href=${`#model/${job.id}`}>#${job.number} ${job.title ?? job.target}</a>
                <small>${when(job.created)}</small>
              </div>
              <div>
                ${
                  job.state === "done" ? html`<${Score} score=${job.score} />` : states()[job.state]
                }
                ${
                  job.score?.warnings > 0 &&
                  html`
                    <small class="warning">
                      ${t(counted(job.score.warnings, "warning"), `${job.score.warnings} 条警告`)}
                    </small>
                  `
                }
              </div>
              <div>
                ${differing.map(
                  (title) => html`<small>${title}${t(": ", "：")}${said[at][title] || "–"}</small>`,
                )}
              </div>
            </div>
            <${Remove} job=${job} then=${reload} />
          </li>
        `,
      )}
    </ul>
    <h2>${t("Is one really better?", "哪一个真的更好？")}</h2>
    ${
      compared.length > 1
        ? html`<${Verdict} ids=${compared} />`
        : html`<p class="soft">${t("Tick two runs or more.", "请勾选至少两次训练。")}</p>`
    }
  `;
}

export function Models() {
  const { runs, error, reload } = useRuns();
  const given = useAnswer("models", () => call("v1/models")).data?.models ?? [];
  async function load(file) {
    const { id } = await call("v1/models", { upload: await upload(file) });
    if (location.hash === "#models") location.hash = `model/${id}`;
  }
  return html`
    <h1 tabindex="-1">${t("Models", "模型")}</h1>
    <${Problem} error=${error} />
    <ul class="entries">
      ${given.map(
        ({ name, target }) => html`
          <li>
            <div><a href=${`#model/${encodeURIComponent(name)}`}>${name} → ${target}</a></div>
          </li>
        `,
      )}
      ${runs?.map(
        (job) => html`
          <li key=${job.id}>
            <div>
              <a href=${`#model/${job.id}`}>${titleOf(job)}</a>
              <small>${when(job.created)} · ${states()[job.state]}</small>
              <${Score} score=${job.score} />
            </div>
            <${Remove} job=${job} then=${reload} />
          </li>
        `,
      )}
      ${
        runs?.length === 0 &&
        !given.length &&
        html`
          <li class="soft">
            ${t("None yet. Add a data set, and train one.", "还没有模型。请先添加数据集并训练。")}
          </li>
        `
      }
    </ul>
    <${Drop} use=${load} accept=".steelyard">
      ${t("Or drop a model file here, to use it", "也可以把模型文件拖到这里来使用")}
    <//>
  `;
}
