import { $, attempt, call, element, filledIn, notes, t, translate } from "./common.js";

const MOST_BYTES = 200 * 2 ** 20;

// A place to drop a file. `use` gets the upload with its reading options, and gives what to show.
export function picker(holder, use, forget = () => {}) {
  holder.replaceChildren(translate($("#picker").content.cloneNode(true)));
  const [drop, input, reading, outcome] = [".drop", "[type=file]", "details", ".outcome"].map((s) => $(s, holder));
  let file, upload, turn = Promise.resolve();

  async function read() {
    forget();
    outcome.replaceChildren(element("p", { className: "soft" }, t(`Reading ${file.name}…`, `正在读取 ${file.name}…`)));
    const worked = await attempt(holder, $(".error", holder), async () => {
      if (file.size > MOST_BYTES) throw new Error(t("The file is larger than 200 MiB.", "文件超过了 200 MiB。"));
      upload ??= (await call(`v1/uploads?name=${encodeURIComponent(file.name)}`, file)).upload;
      outcome.replaceChildren(...(await use({ upload, ...filledIn(reading) })));
    });
    reading.hidden = false;
    if (!worked) {
      outcome.replaceChildren();
      upload = undefined;
      reading.open = true;
    }
  }

  function choose(chosen) {
    turn = turn.then(() => {
      [file, upload] = [chosen, undefined];
      for (const field of reading.querySelectorAll("[name]")) field.value = "";
      return read();
    });
  }

  input.onclick = () => (input.value = "");  // so that a file that was mended can be chosen again
  input.onchange = () => input.files[0] && choose(input.files[0]);
  reading.onchange = () => (turn = turn.then(read));
  drop.ondragover = (event) => (event.preventDefault(), drop.classList.add("over"));
  drop.ondragleave = () => drop.classList.remove("over");
  drop.ondrop = (event) => {
    event.preventDefault();
    drop.classList.remove("over");
    input.files = event.dataTransfer.files;
    input.onchange();
  };
}

export function howItWasRead({ source, rows, columns, findings }) {
  const facts = [
    t(`${rows.toLocaleString("en")} rows`, `${rows.toLocaleString("en")} 行`),
    t(`${columns.length} columns`, `${columns.length} 列`),
    source.encoding && t(source.encoding.toUpperCase(), `${source.encoding.toUpperCase()} 编码`),
    source.sheet && t(`sheet ${source.sheet}`, `工作表 ${source.sheet}`),
  ];
  return [element("p", {}, element("b", {}, source.name), t(": ", "："), facts.filter(Boolean).join(t(", ", "，"))), notes(findings)];
}
