import { $, t, translate } from "./common.js";
import "./fit.js";
import "./measure.js";
import { showModel, showModels } from "./models.js";
import "./text.js";

translate(document);
document.documentElement.lang = t("en", "zh-CN");
Object.assign($("#language"), { textContent: t("中文", "English"), lang: t("zh-CN", "en") });

function show(event) {
  const [asked, name] = location.hash.slice(1).split("/");
  const sections = [...document.querySelectorAll("main > section")];
  const shown = sections.find((each) => each.id === asked && (asked !== "model" || name)) ?? sections[0];
  for (const each of sections) each.hidden = each !== shown;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${shown.id.replace(/^model$/, "models")}` ? "page" : null;
  }
  $("#language").href = `?lang=${t("zh", "en")}${location.hash}`;
  if (shown.id === "models") showModels();
  if (shown.id === "model") showModel(decodeURIComponent(name));
  if (event) $("h1", shown).focus({ preventScroll: true });
  scrollTo(0, 0);
}

addEventListener("hashchange", show);
// A file that misses the drop zone would otherwise replace the page.
for (const kind of ["dragover", "drop"]) addEventListener(kind, (event) => event.preventDefault());
show();
