// Requests, pictures and files, whatever transport carries them.

import { transport } from "./transport.js";

const RESTARTED = "Kunugi was restarted. Open its new address, or scan its new QR code.";

/** `problem` says why the last request did not get through. A "change" event tells when it changes. */
export const connection = Object.assign(new EventTarget(), { problem: null });

function report(problem) {
  if (problem === connection.problem) return;
  connection.problem = problem;
  connection.dispatchEvent(new Event("change"));
}

/** A failure has a `message` for the user and a `status`. It is `undelivered` if Kunugi may not have seen it. */
async function request(method, path, body, seconds) {
  let response, content;
  try {
    const sent = body instanceof Blob ? body : body && JSON.stringify(body);
    response = await transport.send(method, path, sent, seconds && AbortSignal.timeout?.(seconds * 1000));
    content = await response.blob();
  } catch {
    response = { status: 0 };
  }
  const { ok, status, headers } = response;
  report({ 0: transport.words.unreachable, 403: RESTARTED }[status] ?? null);
  if (connection.problem) throw Object.assign(new Error(connection.problem), { status, undelivered: true });
  if (ok) return { content, headers };
  const detail = headers.get("Content-Type")?.includes("json") && JSON.parse(await content.text()).detail;
  throw Object.assign(new Error(detail || transport.words.failed), { status });
}

/** Resolves to the answer's JSON. With `seconds`, a request that takes longer counts as undelivered. */
export const api = async (method, path, body, seconds) => JSON.parse(await (await request(method, path, body, seconds)).content.text());

export const contentOf = async (path) => (await request("GET", path)).content;

/** Resolves to a File, under the name that Kunugi gives it. */
export async function fileAt(path) {
  const { content, headers } = await request("GET", path);
  const name = decodeURIComponent(headers.get("Content-Disposition").split("''")[1]);
  return new File([content], name, { type: headers.get("Content-Type").split(";")[0] });
}

/** Shows the picture at `path` in an HTML or SVG image, and returns the element. */
export function showPicture(element, path) {
  if (element.dataset.path === path) return element;
  element.dataset.path = path;
  const forget = () => element.dataset.path === path && delete element.dataset.path; // so that it is asked for again
  element.onerror = forget;
  Promise.resolve(transport.address(path)).then((address) => {
    if (element.dataset.path === path) element.setAttribute(element instanceof SVGElement ? "href" : "src", address);
  }, forget);
  return element;
}

/** For a screen that is left. Its decoded pictures would stay until their elements are collected. */
export function dropPictures(screen) {
  for (const element of screen.querySelectorAll("[data-path]")) {
    for (const name of ["data-path", "src", "href"]) element.removeAttribute(name);
  }
}

/** Returns a function that runs the tasks given to it one after another. */
export function oneAtATime() {
  let last = Promise.resolve();
  return (task) => {
    const result = last.then(task);
    last = result.catch(() => {});
    return result;
  };
}
