// What to do when a run had no text encoder: choose a mirror, or give the encoder's files.
import { t } from "./language.js";
import { Drop, Input } from "./parts.js";
import { call } from "./server.js";
import { html, useAnswer, useFields } from "./state.js";

function Mirror({ again }) {
  const form = useFields("mirror");
  function train(event) {
    event.preventDefault();
    again({ mirror: form[0].mirror.trim() });
  }
  return html`
    <form class="fields" onSubmit=${train}>
      <${Input}
        form=${form}
        live
        required
        name="mirror"
        type="url"
        placeholder="https://"
        title=${t("A mirror of Hugging Face", "Hugging Face 的镜像站")}
      />
      <div><button>${t("Try this mirror", "用该镜像站重试")}</button></div>
    </form>
  `;
}

function Files({ encoder, reload, again }) {
  async function give(file) {
    await call("v1/encoders/files", file);
    reload();
  }
  if (encoder.files.every((file) => file.is_here)) {
    return html`
      <p>
        ${t(`The files of ${encoder.name} are here.`, `${encoder.name} 的文件已齐全。`)}${" "}
        <button type="button" onClick=${() => again({})}>${t("Train again", "重新训练")}</button>
      </p>
    `;
  }
  return html`
    <p>
      ${t(
        "Or get these files on any machine that can reach them:",
        "也可以在能访问的机器上下载以下文件：",
      )}
    </p>
    <ul>
      ${encoder.files.map(
        ({ name, url, is_here: isHere }) => html`
          <li>
            <a href=${url} target="_blank" rel="noreferrer">${name}</a>
            ${isHere && t(" (here)", "（已有）")}
          </li>
        `,
      )}
    </ul>
    <${Drop} use=${give}>${t("Drop them here, one at a time", "把它们逐个拖到这里")}<//>
  `;
}

export function MissingEncoder({ finding, again }) {
  const { data, reload } = useAnswer("encoders", () => call("v1/encoders"));
  const wanted = finding.advice.find(({ option }) => option === "encoder")?.value;
  const encoder = data?.encoders.find(({ name }) => name === wanted);
  return html`
    <section id="encoder">
      <p class="warning">${finding.message}</p>
      ${
        again &&
        encoder &&
        html`
          ${data.takes_mirror && html`<${Mirror} again=${again} />`}
          <${Files} encoder=${encoder} reload=${reload} again=${again} />
        `
      }
    </section>
  `;
}
