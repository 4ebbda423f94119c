// Calls to the HTTP API.
import { lang, t } from "./language.js";

const MOST_BYTES = 200 * 2 ** 20;

export function address(path) {
  // A relative address would carry along any password that was typed into this one.
  const url = new URL(path.replace(/^\//, ""), location.origin + location.pathname);
  url.searchParams.set("lang", lang);
  url.searchParams.set("words", "page");
  return url;
}

function unreachable() {
  throw new Error(
    t("The server cannot be reached. Is it still running?", "连接不上服务。它还在运行吗？"),
  );
}

async function ask(path, body, method = body === undefined ? "GET" : "POST") {
  const isJson = body !== undefined && !(body instanceof File);
  const request = isJson
    ? { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } }
    : { body };
  const reply = await fetch(address(path), { method, ...request }).catch(unreachable);
  if (reply.ok) return reply;
  const { error, advice } = await reply.json().catch(() => ({}));
  const unexplained = t(
    `The server could not do this (${reply.status}).`,
    `服务未能完成（${reply.status}）。`,
  );
  throw Object.assign(new Error(error ?? unexplained), { status: reply.status, advice });
}

export async function call(...request) {
  const reply = await ask(...request);
  return reply.status === 204 ? {} : reply.json().catch(unreachable);
}

export async function upload(file) {
  if (file.size > MOST_BYTES)
    throw new Error(t("The file is larger than 200 MiB.", "文件超过了 200 MiB。"));
  return (await call(`v1/uploads?name=${encodeURIComponent(file.name)}`, file)).upload;
}

// Fetched first, so that a file which has gone gives a message and not a broken download.
export async function download(path, name) {
  const reply = await ask(path).catch((error) => {
    if (error.status !== 404) throw error;
    throw new Error(
      t(
        "This file is no longer on the server. Make it again.",
        "服务器上已没有这个文件，请重新生成。",
      ),
    );
  });
  const href = URL.createObjectURL(await reply.blob().catch(unreachable));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Leaves out what the user has not filled in.
export const filledIn = (options) =>
  Object.fromEntries(
    Object.entries(options).filter(
      ([, value]) =>
        value != null &&
        value !== "" &&
        value !== false &&
        !(typeof value === "object" && !Object.keys(value).length),
    ),
  );

export const stem = (name) => name.replace(/(\.[a-z]{2,9})+$/i, "");
export const formatLike = (name) => (/\.(xls[xmb]?|ods)$/i.test(name) ? "xlsx" : "csv");
// What a data set's forms are kept under. Another header gives it other columns.
export const keyOf = (id, { header }) => `${id}/${header ?? ""}`;
