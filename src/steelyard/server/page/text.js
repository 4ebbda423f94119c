// Analysing a pasted text, and a data set's column.
import { ENTITIES, PARTS_OF_SPEECH, PHRASES, RELATIONS } from "./glossary.js";
import { count, counted, figure, t } from "./language.js";
import { Busy, Download, Input, Preview, Problem, Select } from "./parts.js";
import { Findings } from "./remedies.js";
import { titleOf } from "./runs.js";
import { call, filledIn, formatLike, stem } from "./server.js";
import { html, useAnswer, useFields, useState } from "./state.js";

const MOST_CHARACTERS = 100_000;
const MOST_DRAWN = 5000;

const commands = () => ({
  cut: t("Words", "词语"),
  keywords: t("Keywords", "关键词"),
  sentiment: t("Sentiment", "情感"),
  similar: t("Similar texts", "相似文本"),
  tag: t("Parts of speech", "词性"),
  entities: t("Entities", "实体"),
  phrases: t("Phrases", "短语"),
  parse: t("Parse tree", "句法树"),
  stem: t("Stems", "词干"),
  lemma: t("Dictionary forms", "词元"),
  define: t("Definitions", "释义"),
});

const chip = (text, note) => html`
  <span class="word">
    ${text}${note && html`<small>${note}</small>`}
  </span>
`;
const meaning = (glossary, key) => glossary[key] ?? glossary[key.toLowerCase().split(":")[0]];

const Legend = ({ glossary, used }) => html`
  <dl class="legend">
    ${[...new Set(used)]
      .filter((key) => meaning(glossary, key))
      .sort()
      .map(
        (key) => html`
          <div>
            <dt>${key}</dt>
            <dd>${t(...meaning(glossary, key))}</dd>
          </div>
        `,
      )}
  </dl>
`;

const labelled = (spans, glossary) =>
  spans.length
    ? html`
        ${spans.map((span) => chip(span.text, span.label))}
        <${Legend} glossary=${glossary} used=${spans.map((span) => span.label)} />
      `
    : html`<p class="soft">${t("None found.", "未发现。")}</p>`;

// So that a pasted text's words are the same in every view.
const OPTIONS = { cut: { mode: "accurate" }, parse: { format: "svg" } };

const VIEWS = {
  sentiment: ({ sentiment: { label, pos, neg, reason } }) => {
    const names = {
      pos: t("Positive", "正面"),
      neg: t("Negative", "负面"),
      neutral: t("Neutral", "中性"),
    };
    return label
      ? html`
          <b>${names[label]}</b>
          <p class="soft">
            ${label === "neutral" && t("If it does take a side: ", "如果确有倾向：")}${names.pos}${" "}
            ${figure(pos)} · ${names.neg} ${figure(neg)}
          </p>
        `
      : html`<p class="soft">${t(`No answer: ${reason}.`, `无法判断：${reason}。`)}</p>`;
  },
  cut: ({ tokens }) => tokens.map((token) => chip(token.text)),
  tag: ({ tokens }) => html`
    ${tokens.map((token) => chip(token.text, token.pos))}
    <${Legend} glossary=${PARTS_OF_SPEECH} used=${tokens.map((token) => token.pos)} />
  `,
  entities: ({ entities }) => labelled(entities, ENTITIES),
  phrases: ({ phrases }) => labelled(phrases, PHRASES),
  // As an image, the drawing can run nothing whatever its words are.
  parse: ({ tokens }, svg) => html`
    <div class="scroll" tabindex="0">
      <img
        src=${`data:image/svg+xml,${encodeURIComponent(svg)}`}
        alt=${tokens
          .map((token) => `${token.text}: ${token.relation}, ${tokens[token.head].text}`)
          .join("; ")}
      />
    </div>
    <${Legend} glossary=${RELATIONS} used=${tokens.map((token) => token.relation)} />
  `,
};

function Analysis({ command, text }) {
  const isTooLong = command === "parse" && text.length > MOST_DRAWN;
  const { data, error, busy } = useAnswer(isTooLong ? null : text, () =>
    call(`v1/text/${command}`, { texts: [text], ...OPTIONS[command] }),
  );
  return html`
    <h2>${commands()[command]}</h2>
    <div data-command=${command}>
      ${
        isTooLong &&
        html`
          <p class="soft">
            ${t(
              `A tree is drawn for up to ${count(MOST_DRAWN)} characters.`,
              `只为不超过 ${count(MOST_DRAWN)} 个字符的文本绘制句法树。`,
            )}
          </p>
        `
      }
      <${Busy} when=${busy && !data} />
      <${Problem} error=${error} />
      ${data && VIEWS[command](data.documents[0], data.written)}
      ${data && html`<${Findings} findings=${data.findings} />`}
    </div>
  `;
}

// It outlasts a visit to another screen, and may be too long for the browser's storage.
let pasted = "";

export function PastedText() {
  const [text, setText] = useState(pasted);
  const [asked, setAsked] = useState(null);
  const length = [...text].length;
  pasted = text;
  const tooLong = length > MOST_CHARACTERS && {
    message: t(
      `This has ${count(length)} characters, and the most is ${count(MOST_CHARACTERS)}. Put longer texts in a table, and add that as a data set.`,
      `这段文本有 ${count(length)} 个字符，上限是 ${count(MOST_CHARACTERS)} 个。更长的文本请放进表格，再添加为数据集。`,
    ),
  };
  return html`
    <h1 tabindex="-1">${t("Analyse a text", "分析一段文本")}</h1>
    <form onSubmit=${(event) => (event.preventDefault(), setAsked(text))}>
      <label>
        <span>${t("Chinese, English or both", "中文、英文或混合")}</span>
        <textarea
          rows="4"
          required
          value=${text}
          onInput=${(event) => setText(event.target.value)}
        ></textarea>
      </label>
      <button disabled=${!!tooLong}>${t("Analyse", "分析")}</button>
      <${Problem} error=${tooLong} />
    </form>
    ${
      asked === text &&
      Object.keys(VIEWS).map((command) => html`<${Analysis} command=${command} text=${text} />`)
    }
  `;
}

// Each of the two commands has its own option for this, and its own default.
function SpeedChoice({ form, command }) {
  const fast = t("Fast", "快速");
  const accurate = t("Accurate, but slow", "准确，但较慢");
  const field = {
    cut: { name: "mode", blank: fast, choices: [["accurate", accurate]] },
    tag: { name: "encoder", blank: accurate, choices: [["none", fast]] },
  }[command];
  return (
    field &&
    html`<${Select} form=${form} title=${t("For Chinese", "中文的处理方式")} ...${field} />`
  );
}

const MATCHES = "matches";
const textsOf = (columns) =>
  columns.filter((column) => !["number", "date", "empty"].includes(column.kind));
const likeliest = (texts) =>
  ["text", "category", "id"].flatMap((kind) => texts.filter((column) => column.kind === kind))[0]
    ?.name;

// The other list of a match. A choice that is no longer there counts as none.
function useOtherList(dataset, [fields], isWanted) {
  const lists = useAnswer(isWanted ? "lists" : null, () =>
    Promise.all([call("v1/datasets"), call("v1/fits"), call("v1/models")]),
  ).data;
  const datasets = lists?.[0].datasets.filter(({ id }) => id !== dataset.id) ?? [];
  const models = [
    ...(lists?.[2].models ?? [])
      .filter(({ pairs }) => pairs?.length)
      .map(({ name }) => [name, name]),
    ...(lists?.[1].fits ?? [])
      .filter(({ state }) => state === "done")
      .map((fit) => [fit.id, titleOf(fit)]),
  ];
  const among = datasets.find(({ id }) => id === fields.among)?.id ?? datasets[0]?.id;
  const found = useAnswer(among ?? null, () => call("v1/inspect", { dataset: among }));
  const texts = textsOf(found.data?.columns ?? []);
  const column =
    [fields.among_column, fields.column].find((name) => texts.some((text) => text.name === name)) ??
    likeliest(texts);
  const model = models.find(([id]) => id === fields.model)?.[0];
  return {
    isAlone: lists && !datasets.length,
    error: found.error,
    choices: { datasets, models, texts },
    options: { among, among_column: column, model },
  };
}

function OtherList({ list: { isAlone, choices, options }, change }) {
  const form = [options, change];
  if (isAlone)
    return html`
      <p class="soft">
        ${t("First add the other list as a data set.", "请先把另一份清单添加为数据集。")}
      </p>
    `;
  return html`
    <${Select}
      form=${form}
      name="among"
      title=${t("The other data set", "另一个数据集")}
      choices=${choices.datasets.map(({ id, title }) => [id, title])}
    />
    <${Select}
      form=${form}
      name="among_column"
      title=${t("Its column of text", "其文本所在的列")}
      choices=${choices.texts.map(({ name }) => name)}
    />
    <${Select}
      form=${form}
      name="model"
      title=${t("Model of pairs", "配对模型")}
      blank=${t("None: go by the wording", "不用模型，按字面比较")}
      choices=${choices.models}
    />
  `;
}

function outcomeOf({ rows, matched }) {
  if (matched == null) return t(`Analysed ${counted(rows, "row")}.`, `已分析 ${count(rows)} 行。`);
  return t(
    `Found matches for ${count(matched)} of ${counted(rows, "row")}.`,
    `${count(rows)} 行中有 ${count(matched)} 行找到了匹配。`,
  );
}

export function ColumnText({ dataset }) {
  const texts = textsOf(dataset.columns);
  const form = useFields(`text/${dataset.key}`, {
    column: likeliest(texts),
    command: "keywords",
  });
  const [{ column, command, top, groups, scope, mode, encoder, asked }, change] = form;
  const isRanked = ["keywords", "similar"].includes(command);
  const classes = dataset.columns.filter(
    ({ name, kind }) => name !== column && ["category", "number"].includes(kind),
  );
  const by = classes.find(({ name }) => scope === `by ${name}`)?.name;
  const isMatching = command === "similar" && groups === MATCHES;
  const list = useOtherList(dataset, form, isMatching);
  const body = filledIn({
    ...(isMatching && list.options),
    ...{ cut: { mode }, tag: { encoder }, keywords: { summary: scope === "all", by } }[command],
    dataset: dataset.id,
    column,
    format: formatLike(dataset.file),
    top: isRanked && !(command === "similar" && Number(groups)) && top,
    groups: (command === "similar" && Number(groups)) || null,
  });
  const question = JSON.stringify([command, body]);
  const { data, error, busy, reload } = useAnswer(
    asked === question ? question : null,
    () => call(`v1/text/${command}/file`, body),
    { anyLanguage: true },
  );
  const glossary = { tag: PARTS_OF_SPEECH, entities: ENTITIES, parse: RELATIONS }[command];
  if (!texts.length)
    return html`<p class="soft">${t("This table has no column of text.", "这张表格没有文本列。")}</p>`;
  return html`
    <form
      onSubmit=${(event) => (
        event.preventDefault(),
        asked === question ? reload() : change({ asked: question })
      )}
    >
      <div class="fields">
        <${Select}
          form=${form}
          name="column"
          title=${t("Column of text", "文本所在的列")}
          choices=${texts.map((textColumn) => textColumn.name)}
        />
        <${Select}
          form=${form}
          name="command"
          title=${t("What to find", "分析内容")}
          choices=${Object.entries(commands())}
        />
        <${SpeedChoice} form=${form} command=${command} />
        ${
          command === "keywords" &&
          html`
            <${Select}
              form=${form}
              name="scope"
              title=${t("Keywords of", "关键词的范围")}
              blank=${t("Each row", "每一行")}
              choices=${[
                ["all", t("The whole column", "整列")],
                ...classes.map(({ name }) => [
                  `by ${name}`,
                  t(`Each class of ${name}`, `“${name}”的每个类别`),
                ]),
              ]}
            />
          `
        }
        ${
          command === "similar" &&
          html`
            <${Select}
              form=${form}
              name="groups"
              title=${t("Look for", "查找")}
              blank=${t("Each one's nearest", "与每行最相似的行")}
              choices=${[
                ["0.9", t("Groups of near-copies", "近似重复的行")],
                ["0.6", t("Groups of like texts", "内容相近的行")],
                [MATCHES, t("Matches in a list", "另一清单的匹配")],
              ]}
            />
          `
        }
        ${isMatching && html`<${OtherList} list=${list} change=${change} />`}
        ${
          isRanked &&
          !body.groups &&
          html`
            <${Input}
              form=${form}
              live
              name="top"
              type="number"
              min="1"
              max="100"
              placeholder=${isMatching ? "3" : "10"}
              title=${body.summary || body.by ? t("How many", "个数") : t("How many for each row", "每行的个数")}
            />
          `
        }
      </div>
      <button aria-busy=${busy} disabled=${isMatching && !body.among_column}>${t("Analyse", "分析")}</button>
    </form>
    <${Busy} when=${busy} />
    <${Problem} error=${error ?? (isMatching && list.error)} />
    ${
      data &&
      !busy &&
      html`
        <p>${outcomeOf(data)}${t(" The first are below.", "下面是最前面的几行。")}</p>
        <${Download}
          path=${data.out}
          name=${`${stem(dataset.name)}-${commands()[command]}.${body.format}`}
        >
          ${t("Download the results", "下载结果")}
        <//>
        <${Findings} findings=${data.findings} />
        <${Preview} rows=${data.preview} />
        ${glossary && html`<${Legend} glossary=${glossary} used=${Object.keys(glossary)} />`}
      `
    }
  `;
}
