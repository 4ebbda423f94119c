// One row to label, by keyboard or by touch. The next row is shown only once the label is on disk.
import { count, lang, t } from "./language.js";
import { Problem, toggled } from "./parts.js";
import { html, useLayoutEffect, useRef, useState, useWork } from "./state.js";

const NO_TAG = "(none)";
const KEYS = "1234567890";
const MOST_BUTTONS = 30;
const SKIPPED = "";

const reasons = () => ({
  uncertain: t("The model is unsure of this one.", "模型对这一行拿不准。"),
  uncovered: t("This one is unlike any labelled row.", "这一行与已标注的行都不像。"),
  random: t(
    "Drawn at random for a fair test, so the guess is not shown.",
    "随机抽取，用于公正的测试，因此不显示模型的猜测。",
  ),
  suspect: t("The model disputes this label.", "模型对这个标签存疑。"),
});

export function Card({ batch, change, save }) {
  const { rows, at, history, classes, task, multiple, isReview } = batch;
  const row = rows[at];
  const separator = batch.separator ?? ",";
  const isTags = task === "multilabel";
  const isAmount = task === "regression";
  const work = useWork();
  const card = useRef();
  const [typed, setTyped] = useState("");
  const [ticked, setTicked] = useState([]);
  const tagsIn = (label) =>
    label == null || label === NO_TAG
      ? []
      : String(label)
          .split(separator)
          .map((tag) => tag.trim())
          .filter(Boolean);
  const typedTags = tagsIn(typed)
    .flatMap((tag) => (classes.includes(tag) ? tag : tag.split(/[,，;；、|]/)))
    .map((tag) => tag.trim())
    .filter(Boolean);
  const guess = row && row.why !== "random" && row.suggested != null ? String(row.suggested) : null;
  // Before the row is painted, so that no key pressed at the sight of it is lost.
  useLayoutEffect(() => {
    setTyped("");
    setTicked(isTags ? tagsIn(row?.label) : []);
    (
      card.current.querySelector(
        isAmount || !classes.length || classes.length > MOST_BUTTONS ? "input" : "x",
      ) ?? card.current
    ).focus({ preventScroll: true });
  }, [row?.row, isReview, lang]);

  const withVersion = (place, version) => rows.with(place, { ...rows[place], version });
  const give = (label) =>
    row &&
    work.run(async () => {
      const stored = await save({ row: row.row, label, why: row.why, version: row.version }).catch(
        (error) => {
          if (error.status === 409) change({ at: at + 1 }); // someone else has seen to it
          throw error;
        },
      );
      const met = label === SKIPPED || isAmount ? [] : isTags ? tagsIn(label) : [label];
      change({
        rows: withVersion(at, stored.version),
        at: at + 1,
        history: [...history, { place: at, classes }],
        classes: [...new Set([...classes, ...met])],
      });
    });
  const undo = () =>
    history.length &&
    work.run(async () => {
      const { place, classes: earlier, isPassed } = history.at(-1);
      const { row: number, why, version, before = null } = rows[place];
      change({ history: history.slice(0, -1) });
      if (isPassed) return change({ at: place });
      const stored = await save({ row: number, label: before, why, version }).catch((error) => {
        if (error.status !== 409) change({ history });
        throw error;
      });
      change({ rows: withVersion(place, stored.version), at: place, classes: earlier });
    });
  const skip = () =>
    isReview
      ? row && change({ at: at + 1, history: [...history, { place: at, isPassed: true }] })
      : give(SKIPPED);
  const choose = (label) => (isTags ? setTicked(toggled(ticked, label)) : give(label));
  function enter(event) {
    event?.preventDefault();
    if (isTags) return give([...new Set([...ticked, ...typedTags])].join(separator) || NO_TAG);
    if (typed.trim()) give(typed.trim() + ((isAmount && multiple) || ""));
  }
  function onKey(event) {
    const isTyping = event.target.matches("input");
    const key = event.key.toLowerCase();
    const place = KEYS.indexOf(key);
    const isUndo = (event.ctrlKey || event.metaKey) && key === "z" && !typed;
    if (
      event.repeat ||
      event.isComposing ||
      (!isUndo && (event.ctrlKey || event.metaKey || event.altKey))
    )
      return;
    const action = isUndo
      ? undo
      : key === "escape" && isTyping
        ? () => card.current.focus()
        : isTyping
          ? null
          : place >= 0 && classes[place] !== undefined
            ? () => choose(classes[place])
            : {
                u: undo,
                s: skip,
                g: guess !== null && (() => give(guess)),
                enter: event.target === card.current && enter,
              }[key];
    if (action) (event.preventDefault(), action());
  }

  return html`
    <div
      class="card"
      ref=${card}
      tabindex="0"
      onKeyDown=${onKey}
      aria-busy=${work.busy}
      aria-label=${t("The row to label", "待标注的行")}
      role="group"
    >
      ${
        row
          ? html`
              <p class="soft" id="place">
                ${t(
                  `${at + 1} of ${rows.length} · row ${count(row.row)}`,
                  `第 ${at + 1} / ${rows.length} 个 · 第 ${count(row.row)} 行`,
                )}${!row.before && ` · ${reasons()[row.why]}`}
              </p>
              <div aria-live="polite">
                <dl key=${row.row}>
                  ${row.cells.map(
                    ([name, cell]) => html`
                      <div>
                        <dt>${name}</dt>
                        <dd>${cell ?? "–"}</dd>
                      </div>
                    `,
                  )}
                </dl>
              </div>
              ${
                isReview &&
                html`
                  <p>
                    ${t("Labelled now: ", "现有标签：")}
                    <b>${row.label ?? NO_TAG}</b>
                  </p>
                `
              }
              <div class="classes">
                ${classes.slice(0, MOST_BUTTONS).map(
                  (label, place) => html`
                    <button
                      type="button"
                      class=${ticked.includes(label) ? "" : "plain"}
                      aria-pressed=${isTags ? ticked.includes(label) : undefined}
                      onClick=${() => (choose(label), card.current.focus())}
                    >
                      ${place < KEYS.length && html`<kbd>${KEYS[place]}</kbd>`}${" "}
                      ${label}
                    </button>
                  `,
                )}
              </div>
              <form onSubmit=${enter}>
                <input
                  type=${isAmount ? "number" : "text"}
                  step="any"
                  list="classes"
                  value=${typed}
                  onInput=${(event) => setTyped(event.target.value)}
                  aria-label=${t("Label", "标签")}
                  placeholder=${
                    isAmount
                      ? t("The amount", "数值")
                      : isTags
                        ? t("Or type tags, with commas", "也可以输入标签，用逗号分隔")
                        : t("Or type a label", "也可以输入标签")
                  }
                />
                ${isAmount && multiple && html`<span>${multiple}</span>`}
                <datalist id="classes">
                  ${classes.map((label) => html`<option value=${label} />`)}
                </datalist>
                <button>
                  <kbd>↵</kbd>${" "}
                  ${
                    isTags && !ticked.length && !typed
                      ? t("It has no tag", "没有标签")
                      : t("Save", "保存")
                  }
                </button>
              </form>
              ${
                guess !== null &&
                html`
                  <button type="button" class="plain small" onClick=${() => give(guess)}>
                    <kbd>G</kbd>${" "}
                    ${t(`The guess is right: ${guess}`, `猜对了：${guess}`)}
                  </button>
                `
              }
              <button type="button" class="plain small" onClick=${skip}>
                <kbd>S</kbd>${" "}
                ${t("Skip", "跳过")}
              </button>
            `
          : html`
              <p id="place">
                ${
                  rows.length
                    ? t("That was the last of these rows.", "这批行已经看完了。")
                    : t("There are no rows to look at.", "没有需要查看的行。")
                }
              </p>
            `
      }
      <button type="button" class="plain small" disabled=${!history.length} onClick=${undo}>
        <kbd>U</kbd>${" "}
        ${t("Undo", "撤销")}
      </button>
      <${Problem} error=${work.error} />
    </div>
  `;
}
