// Scoring predictions, comparing them, and raters' agreement: choose columns, and get a report.
import { t } from "./language.js";
import {
  Busy,
  Download,
  Input,
  Order,
  Problem,
  Report,
  Select,
  TagFields,
  TaskField,
  Tick,
  Ticks,
} from "./parts.js";
import { titleOf } from "./runs.js";
import { call, filledIn, stem } from "./server.js";
import { html, useAnswer, useFields } from "./state.js";

const MOST_ORDERED = 20;
const namesOf = (dataset, kind) =>
  dataset.columns.filter((column) => !kind || column.kind === kind).map((column) => column.name);
const ifPresent = (dataset, name) => (namesOf(dataset).includes(name) ? name : "");
const OF_THE_TASK = { positive: "", order: [], separator: "", blank: "" };

// The report stands only for as long as the choices that it was made with.
function Measured({
  dataset,
  command,
  form: [fields, change],
  options,
  isReady,
  title,
  extra,
  children,
}) {
  const body = { dataset: dataset.id, report: true, ...filledIn(options) };
  const isCurrent = fields.asked === JSON.stringify(body);
  const { data, error, busy, reload } = useAnswer(isCurrent ? body : null, () =>
    call(`v1/${command}`, body),
  );
  return html`
    <form
      onSubmit=${(event) => (
        event.preventDefault(),
        isCurrent ? reload() : change({ asked: JSON.stringify(body) })
      )}
    >
      ${children}
      <button disabled=${!isReady} aria-busy=${busy}>${title}</button>
    </form>
    <${Busy} when=${busy} />
    <${Problem} error=${error} />
    ${
      data &&
      !busy &&
      html`
        ${extra?.(data)}
        <${Report} path=${data.report} name=${`${stem(dataset.name)}-${title}`} />
      `
    }
  `;
}

// The fields that depend on what the right answers are.
function useTruth(dataset, form) {
  const { truth, task, positive, order, separator, blank, allow_unknown, weight, group } = form[0];
  const names = namesOf(dataset);
  const asked = truth
    ? filledIn({ target: truth, task, separator, drop: names.filter((name) => name !== truth) })
    : null;
  const found = useAnswer(asked, () => call("v1/inspect", { dataset: dataset.id, ...asked })).data;
  const none = t("None", "无");
  const isTags = found?.task === "multilabel" || task === "multilabel";
  const first = html`
    <${Select}
      form=${form}
      name="truth"
      title=${t("Right answers", "真实值")}
      blank=""
      choices=${names}
      also=${{ ...OF_THE_TASK, task: "" }}
    />
  `;
  const rest = html`
    ${
      dataset.labels[truth] > 0 &&
      html`
        <p class="soft">
          ${t(
            "This goes by the file's own labels. Those given under “Label” were mostly chosen for being hard, so they are no fair test.",
            "这里依据的是文件本身的标签。在“标注”中给出的标签大多是因为难判断而选出的，不能用作公正的测试。",
          )}
        </p>
      `
    }
    <div class="fields">
      <${TaskField} form=${form} also=${OF_THE_TASK} />
      ${
        found?.task === "binary" &&
        html`
          <${Select}
            form=${form}
            name="positive"
            title=${t("Positive class", "正类")}
            blank=${t("Automatic", "自动")}
            choices=${found.classes}
          />
        `
      }
      ${isTags && html`<${TagFields} form=${form} />`}
      <${Select}
        form=${form}
        name="group"
        title=${t("Group column", "分组列")}
        blank=${none}
        choices=${names}
      />
      <${Select}
        form=${form}
        name="weight"
        title=${t("Weight column", "权重列")}
        blank=${none}
        choices=${namesOf(dataset, "number")}
      />
    </div>
    ${
      found?.task === "multiclass" &&
      found.classes.length <= MOST_ORDERED &&
      html`<${Order} form=${form} classes=${found.classes} />`
    }
    ${
      found?.task !== "regression" &&
      !isTags &&
      html`
        <${Tick}
          form=${form}
          name="allow_unknown"
          title=${t("Count unknown answers as wrong", "把未知的回答算作错误")}
        />
      `
    }
  `;
  return {
    first,
    rest,
    task: found?.task,
    options: { truth, task, positive, order, separator, blank, allow_unknown, weight, group },
  };
}

export function Scoring({ dataset }) {
  const usual = {
    truth: ifPresent(dataset, "truth"),
    pred: ifPresent(dataset, "prediction"),
    proba: namesOf(dataset).filter((name) => name.startsWith("proba_")),
  };
  const form = useFields(`score/${dataset.key}`, usual);
  const { truth, pred, score, proba, by, threshold } = form[0];
  const { first, rest, task, options } = useTruth(dataset, form);
  const others = (kind) => namesOf(dataset, kind).filter((name) => name !== truth);
  const isRanked = task !== "regression" && (score?.length > 0 || proba?.length > 0);
  const takesThreshold = isRanked && !pred && ["binary", "multilabel"].includes(task);
  return html`
    <p class="soft">
      ${t(
        "The table needs a column of right answers, and a model's predictions, scores or probabilities.",
        "表格需要一列真实值，以及模型的预测值、得分或概率。",
      )}
    </p>
    <${Measured}
      dataset=${dataset}
      command="score"
      form=${form}
      title=${t("Score", "评估")}
      isReady=${truth && (pred || isRanked)}
      options=${{
        ...options,
        pred,
        score: (isRanked && score) || null,
        proba: (isRanked && proba) || null,
        by: by && [by],
        threshold: takesThreshold ? threshold : null,
      }}
    >
      <div class="fields">
        ${first}
        <${Select}
          form=${form}
          name="pred"
          title=${t("Predictions", "预测值")}
          blank=""
          choices=${others()}
        />
        <${Select}
          form=${form}
          name="by"
          title=${t("Also score by", "分组评估")}
          blank=""
          choices=${others()}
        />
        ${
          takesThreshold &&
          html`
            <${Input}
              form=${form}
              live
              name="threshold"
              type="number"
              step="any"
              title=${t("Threshold", "阈值")}
            />
          `
        }
      </div>
      ${
        task !== "regression" &&
        others("number").length > 0 &&
        html`
          <${Ticks}
            form=${form}
            name="proba"
            title=${t("Probabilities", "概率")}
            choices=${others("number")}
          />
          <${Ticks}
            form=${form}
            name="score"
            title=${t("Raw scores", "原始得分")}
            choices=${others("number")}
          />
        `
      }
      ${rest}
    <//>
  `;
}

export function Comparison({ dataset }) {
  const form = useFields(`compare/${dataset.key}`, {
    truth: ifPresent(dataset, "truth"),
    holding: "pred",
  });
  const { truth, holding, models = [] } = form[0];
  const { first, rest, task, options } = useTruth(dataset, form);
  const saved = useAnswer("saved", () => Promise.all([call("v1/fits"), call("v1/models")])).data;
  const kept = saved
    ? [...saved[1].models, ...saved[0].fits.filter((fit) => fit.state === "done")]
    : [];
  const suited = kept.filter((model) => model.target === truth);
  const offered = suited.length > 1 ? suited : kept;
  const choices =
    holding === "model"
      ? offered.map((model) => (model.id ? [model.id, titleOf(model)] : model.name))
      : namesOf(dataset, holding === "pred" ? undefined : "number").filter(
          (name) => name !== truth,
        );
  const ticked = models.filter((name) => choices.some((choice) => [choice].flat()[0] === name));
  const ranked =
    task === "binary" || ["score", "proba"].includes(holding)
      ? [
          ["proba", t("Probabilities", "概率")],
          ["score", t("Raw scores", "原始得分")],
        ]
      : [];
  return html`
    <p class="soft">
      ${t(
        "Is one model really better than another? Give a column of answers for each, or choose models to run on this table.",
        "一个模型真的比另一个好吗？请为每个模型指定一列回答，或选择要在这张表上运行的模型。",
      )}
    </p>
    <${Measured}
      dataset=${dataset}
      command="compare"
      form=${form}
      title=${t("Compare", "比较")}
      isReady=${truth && ticked.length > 1}
      options=${{ ...options, [holding]: ticked }}
    >
      <div class="fields">
        ${first}
        <${Select}
          form=${form}
          name="holding"
          title=${t("Compare their", "比较的内容")}
          also=${{ models: [] }}
          choices=${[
            ["pred", t("Predictions", "预测值")],
            ...ranked,
            ["model", t("Saved models", "已保存的模型")],
          ]}
        />
      </div>
      <${Ticks}
        form=${form}
        name="models"
        title=${t("Models (two or more)", "模型（至少两个）")}
        choices=${choices}
      />
      ${rest}
    <//>
  `;
}

export function Agreement({ dataset }) {
  const form = useFields(`agree/${dataset.key}`);
  const { item, rater, label, column, order, level, task, separator, blank } = form[0];
  const names = namesOf(dataset);
  const layout = filledIn({ item, rater, label, column, task, separator, blank });
  const automatic = t("Automatic", "自动");
  const found = useAnswer(layout, () => call("v1/agree", { dataset: dataset.id, ...layout })).data;
  const isTags = found?.level === "sets" || task === "multilabel";
  const select = (name, title) => html`
    <${Select}
      form=${form}
      name=${name}
      title=${title}
      blank=${automatic}
      choices=${names}
      also=${{ order: [], ...(name !== "item" && { column: [] }) }}
    />
  `;
  const methods = {
    majority: t("by majority", "多数票"),
    "dawid-skene": t("weighing each rater's errors", "按各评分者的可靠程度"),
    mean: t("by the mean", "平均值"),
  };
  const consensus = (data) => html`
    <p class="downloads">
      ${Object.entries(data.consensus).map(([method, path]) => {
        const title = t(`Consensus labels, ${methods[method]}`, `共识标签（${methods[method]}）`);
        return html`
          <${Download} path=${path} name=${`${stem(dataset.name)}-${title}.csv`}>${title}<//>
        `;
      })}
    </p>
  `;
  return html`
    <p class="soft">
      ${t(
        "The table has a column for each rater, or a row for each rating. What you leave on Automatic is found from the rows.",
        "表格可以是每位评分者一列，也可以是每个评分一行。保留为“自动”的项目会根据数据判断。",
      )}
    </p>
    <${Measured}
      dataset=${dataset}
      command="agree"
      form=${form}
      title=${t("Measure agreement", "计算一致性")}
      isReady
      extra=${consensus}
      options=${{ ...layout, ...(!isTags && { order, level }) }}
    >
      <div class="fields">
        ${select("item", t("Item column", "条目列"))}${select(
          "rater",
          t("Rater column", "评分者列"),
        )}${select("label", t("Rating column", "评分列"))}
        <${Select}
          form=${form}
          name="task"
          title=${t("Task", "任务")}
          blank=${automatic}
          also=${OF_THE_TASK}
          choices=${[
            ["multiclass", t("Classes", "分类")],
            ["multilabel", t("Tags", "多标签")],
          ]}
        />
        ${
          isTags
            ? html`<${TagFields} form=${form} />`
            : html`
                <${Select}
                  form=${form}
                  name="level"
                  title=${t("Level", "尺度")}
                  blank=${automatic}
                  choices=${[
                    ["nominal", t("Names", "名称")],
                    ["ordinal", t("Ranks", "等级")],
                    ["interval", t("Amounts", "数量")],
                  ]}
                />
              `
        }
      </div>
      ${
        !rater &&
        !label &&
        html`
          <${Ticks}
            form=${form}
            name="column"
            title=${t("Columns, one for each rater", "各列（每位评分者一列）")}
            choices=${names}
            also=${{ order: [] }}
          />
        `
      }
      ${
        !isTags &&
        found?.classes?.length <= MOST_ORDERED &&
        html`<${Order} form=${form} classes=${found.classes} />`
      }
    <//>
  `;
}
