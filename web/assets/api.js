// Requests to the server that the page came from.

const TOKEN = "qfarm.token";

/** The server has answered, and said no. */
export class Refusal extends Error {
  /** @param {number} status @param {string} reason */
  constructor(status, reason) {
    super(reason);
    this.status = status;
  }
}

/** For this tab's requests from now on. @param {string | null} token */
export function setToken(token) {
  if (token) sessionStorage.setItem(TOKEN, token);
  else sessionStorage.removeItem(TOKEN);
}

/** With a `body` it is a POST: of a file as it is, or else of JSON. @param {string} path @param {unknown} body @param {AbortSignal} [signal] */
async function request(path, body, signal) {
  const headers = new Headers();
  const token = sessionStorage.getItem(TOKEN);
  if (token) headers.set("Authorization", `Bearer ${token}`);
  if (body) headers.set("Content-Type", body instanceof Blob ? "application/octet-stream" : "application/json");
  const content = body instanceof Blob ? body : JSON.stringify(body);
  // An address with a password in it may not be fetched.
  const url = new URL(path, location.origin + location.pathname);
  const reply = await fetch(url, { method: body ? "POST" : "GET", headers, body: content, signal });
  if (!reply.ok) throw new Refusal(reply.status, (await reply.text()).trim());
  return reply;
}

/** @param {string} path @param {unknown} [body] @param {AbortSignal} [signal] */
export async function ask(path, body, signal) {
  return (await request(path, body, signal)).json();
}

/** Each line of a reply, as it comes. @param {string} path @param {unknown} body @param {AbortSignal} signal */
export async function* listen(path, body, signal) {
  const stream = /** @type {ReadableStream} */ ((await request(path, body, signal)).body);
  const reader = stream.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines) {
      signal.throwIfAborted();
      yield JSON.parse(line);
    }
  }
}

/** Why a request has failed, or null if the page itself gave it up. @param {unknown} error */
export function reasonOf(error) {
  if (error instanceof Refusal) return error.message;
  if (error instanceof DOMException && error.name === "AbortError") return null;
  console.warn(error);
  return "the server does not answer";
}
