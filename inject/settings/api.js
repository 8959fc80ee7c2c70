// The panel API. A refusal is thrown as `{code, message, remedy}`; a lost connection as whatever `fetch` throws.

let token = "";

/** Trade the link's code for the token. A browser tab keeps that, so that it can be reloaded. */
export async function signIn() {
  const code = location.hash.slice(1);
  history.replaceState(null, "", "/");
  const traded = code && (await (await fetch("/token", { method: "POST", body: JSON.stringify({ code }) })).json());
  token = traded.result?.token ?? window.sessionStorage?.getItem("token") ?? "";
  window.sessionStorage?.setItem("token", token);
}

export const get = (name, query, onProgress) => call(`${name}?${new URLSearchParams(query)}`, {}, onProgress);

export const post = (name, body, onProgress) => call(name, { method: "POST", body: JSON.stringify(body) }, onProgress);

async function call(route, options, onProgress) {
  const headers = { "X-Advisor-Token": token, Accept: "application/x-ndjson" };
  const response = await fetch(`/api/${route}`, { ...options, headers });
  for await (const line of lines(response)) {
    const { result, error, progress } = JSON.parse(line);
    if (error) throw error;
    if (result) return result;
    onProgress?.(progress);
  }
  throw new TypeError("The connection ended without an answer.");
}

async function* lines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const parts = (rest + chunk.value).split("\n");
    rest = parts.pop();
    yield* parts.filter(Boolean);
  }
  if (rest) yield rest;
}
