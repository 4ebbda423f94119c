// One model: its progress, its warnings, its report, and using it.
import { MissingEncoder } from "./encoder.js";
import { t } from "./language.js";
import { Download, Problem, Report } from "./parts.js";
import { OneRow, WholeFile } from "./predicting.js";
import { Findings, hasRemedy } from "./remedies.js";
import { Score, isActive, states, titleOf, useRuns } from "./runs.js";
import { call, filledIn, keyOf, stem } from "./server.js";
import { html, useAnswer, useFields, useWork } from "./state.js";
import { trainingKey } from "./training.js";

export function Progress({ job }) {
  const work = useWork();
  return html`
    <div class="working">
      <p id="stage" role="status">${job.message ?? states()[job.state]}…</p>
      ${
        job.total
          ? html`
              <progress
                key="known"
                aria-labelledby="stage"
                value=${job.done / job.total}
              ></progress>
            `
          : html`<progress aria-labelledby="stage"></progress>`
      }
      <button
        type="button"
        class="plain"
        onClick=${() => work.run(() => call(`v1/fits/${job.id}/cancel`, {}))}
      >
        ${t("Cancel", "取消")}
      </button>
      <${Problem} error=${work.error} />
    </div>
  `;
}

function Finished({ job, again }) {
  const path = `v1/fits/${job.id}`;
  const { data } = useAnswer(job.id, () => call(`${path}/findings`));
  const options = job.options ?? {};
  const name = job.title ?? `${stem(job.name)}-${job.target}${job.dataset ? `-${job.number}` : ""}`;
  const findings =
    data?.findings.filter(
      (finding) => finding.severity === "warning" || (again && hasRemedy(finding, options)),
    ) ?? [];
  const withoutEncoder = data?.findings.find((finding) => finding.code === "encoder-unavailable");
  const file = (own, ending, title, plain = true) => html`
    <${Download} plain=${plain} path=${`${path}/files/${own}`} name=${name + ending}>${title}<//>
  `;
  return html`
    <p><${Score} score=${job.score} /></p>
    ${withoutEncoder && html`<${MissingEncoder} finding=${withoutEncoder} again=${again} />`}
    <div id="findings"><${Findings} findings=${findings} options=${options} apply=${again} /></div>
    <p class="downloads">
      ${file("model.steelyard", ".steelyard", t("Download the model", "下载模型"), false)}
      ${
        job.score &&
        html`
          ${file(
            "test-predictions.csv",
            t("-tested rows.csv", "-测试行.csv"),
            t("The tested rows", "测试行的预测"),
          )}
          ${file(
            "suspect-labels.csv",
            t("-suspect labels.csv", "-可疑标签.csv"),
            t("Suspect labels", "可疑标签"),
          )}
        `
      }
    </p>
    ${
      job.score &&
      html`<${Report} path=${`${path}/report`} name=${`${name}-${t("report", "报告")}`} />`
    }
  `;
}

export function Model({ name }) {
  const { runs, error, reload } = useRuns();
  const job = runs?.find((run) => run.id === name);
  const work = useWork();
  const path = `v1/models/${encodeURIComponent(name)}`;
  const model = useAnswer(runs && (!job || job.state === "done") ? name : null, () => call(path));
  const [training, change] = useFields(trainingKey(keyOf(job?.dataset, job?.options ?? {})));
  const again =
    job?.dataset &&
    ((changes) =>
      work.run(async () => {
        const { id } = await call("v1/fits", {
          dataset: job.dataset,
          ...filledIn({ ...job.options, ...changes }),
        });
        // Without this, the next run would bring the leak back.
        if (training.target === job.target) change(changes);
        location.hash = `model/${id}`;
      }));
  function rename() {
    const title = prompt(t("A name for this run", "给这次训练起个名字"), job.title ?? "");
    if (title !== null)
      work.run(async () => (await call(`v1/fits/${name}`, { title }, "PATCH"), reload()));
  }
  return html`
    ${
      job?.dataset &&
      html`
        <p>
          <a href=${`#data/${job.dataset}/runs`}>
            ← ${t(`All runs of ${job.name}`, `${job.name} 的历次训练`)}
          </a>
        </p>
      `
    }
    <div class="titled">
      <h1 tabindex="-1">${job ? titleOf(job) : model.data?.name}</h1>
      ${
        job &&
        html`
          <button type="button" class="plain small" onClick=${rename}>
            ${t("Rename", "重命名")}
          </button>
        `
      }
    </div>
    <${Problem} error=${error ?? work.error ?? model.error} />
    ${
      isActive(job)
        ? html`<${Progress} job=${job} />`
        : job?.state === "done"
          ? html`<${Finished} job=${job} again=${again} />`
          : job &&
            html`
              <${Problem} error=${{ message: job.message ?? states()[job.state] }} />
              ${
                again &&
                html`
                  <button type="button" onClick=${() => again({})}>
                    ${t("Train again", "重新训练")}
                  </button>
                `
              }
            `
    }
    ${
      model.data &&
      html`
        <div class="using">
          <div>
            <h2>${t("Try one row", "试一行")}</h2>
            <${OneRow} path=${path} model=${model.data} />
          </div>
          <div>
            <h2>${t("Predict a whole file", "预测整个文件")}</h2>
            <${WholeFile} path=${path} model=${model.data} />
          </div>
        </div>
      `
    }
  `;
}
