// The language is asked for each time that something is drawn, so changing it loses nothing.

const asked =
  new URLSearchParams(location.search).get("lang") ??
  localStorage.getItem("lang") ??
  navigator.language;
export let lang = asked.startsWith("zh") ? "zh" : "en";
export const t = (en, zh) => (lang === "zh" ? zh : en);

export function switchLanguage() {
  lang = t("zh", "en");
  localStorage.setItem("lang", lang);
  history.replaceState(null, "", location.pathname + location.hash);
}

export const count = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const listed = (items) => items.join(t(", ", "、"));
export const percent = (share) => `${(100 * share).toFixed(1)}%`;
export const when = (time) =>
  new Date(time).toLocaleString(t("en-GB", "zh-CN"), { dateStyle: "medium", timeStyle: "short" });

export const figure = (value) =>
  value.toLocaleString(
    "en",
    Math.abs(value) >= 100
      ? { maximumFractionDigits: 1 }
      : { maximumSignificantDigits: Math.abs(value) >= 1 ? 4 : 3 },
  );

// Scores keep their zeros, so that 0.770 does not look shorter than 0.765.
export const scoreFigure = (value) =>
  Math.abs(value) >= 0.1 && Math.abs(value) < 10 ? value.toFixed(3) : figure(value);

export const size = (bytes) =>
  bytes >= 1e9
    ? `${(bytes / 1e9).toFixed(1)} GB`
    : bytes >= 1e6
      ? `${(bytes / 1e6).toFixed(1)} MB`
      : `${Math.ceil(bytes / 1e3)} kB`;
