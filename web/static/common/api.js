// Talks to the server. Addresses are relative, so each carries the token in the page's own path.

const UNREACHABLE = "The computer does not answer. Check that Kunugi still runs on it, and that you share its Wi-Fi.";
const RESTARTED = "Kunugi was restarted, and your work is kept. Open its new address, or scan its new QR code.";

/** Resolves to the answer's JSON. A failure has a `message` for the user and a `status`, 0 when unanswered. */
export async function api(method, path, body) {
  const isFile = body instanceof Blob;
  let response, answer;
  try {
    response = await fetch(`api/${path}`, {
      method,
      headers: body ? { "Content-Type": isFile ? "application/octet-stream" : "application/json" } : {},
      body: isFile ? body : body && JSON.stringify(body),
    });
    answer = response.headers.get("Content-Type")?.includes("json") ? await response.json() : null;
  } catch {
    throw Object.assign(new Error(UNREACHABLE), { status: 0 });
  }
  if (response.ok) return answer;
  const message = response.status === 403 ? RESTARTED : answer?.detail ?? "Something failed: see Kunugi's terminal.";
  throw Object.assign(new Error(message), { status: response.status });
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
