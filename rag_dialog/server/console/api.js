// Calls the server. Addresses are relative to this file, so a proxy may add a prefix.

export const ROOT = new URL("..", import.meta.url);

const KEY = `rag-dialog console key ${ROOT.pathname}`;
const TIMEOUT_MS = 150_000;

export class Failure extends Error {
  constructor(code, detail = "", status = 0) {
    super(detail);
    Object.assign(this, { code, status });
  }
}

/** An admin key stays with its tab. That of a one-time link is for all tabs, and dies with the server. */
export const keys = {
  get: () => sessionStorage.getItem(KEY) ?? localStorage.getItem(KEY),
  keepForTab: (key) => sessionStorage.setItem(KEY, key),
  keepForAll(key) {
    sessionStorage.removeItem(KEY);
    localStorage.setItem(KEY, key);
  },
  forget() {
    sessionStorage.removeItem(KEY);
    localStorage.removeItem(KEY);
  },
};

/** `body` is a file, or else is sent as JSON. Throws a `Failure`. */
export async function request(method, path, { query = {}, body, key = keys.get(), raw = false } = {}) {
  const url = new URL(path, ROOT);
  for (const [name, value] of Object.entries(query)) {
    if (value != null && value !== "") url.searchParams.set(name, value);
  }
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const isFile = body instanceof Blob;
  if (body !== undefined) headers["Content-Type"] = isFile ? "application/octet-stream" : "application/json";
  const signal = isFile ? null : AbortSignal.timeout(TIMEOUT_MS);
  let response;
  try {
    response = await fetch(url, { method, headers, signal, body: isFile ? body : JSON.stringify(body) });
    if (response.ok && raw) return await response.blob();
    if (response.ok) return JSON.parse((await response.text()) || "null");
  } catch (error) {
    throw new Failure(error.name === "TimeoutError" ? "timeout" : "network");
  }
  const problem = (await response.json().catch(() => null))?.error;
  const ofAProxy = response.status === 413 ? "too_large" : "unavailable";
  throw new Failure(problem?.code ?? ofAProxy, problem?.message ?? `HTTP ${response.status}`, response.status);
}

/** The routes under /v1 of one bot. `refused` is called when the key no longer holds. */
export function client(bot, refused) {
  async function call(method, path, options) {
    try {
      return await request(method, `v1/${path}`, { ...options, query: { ...options.query, bot } });
    } catch (error) {
      if (error.status === 401 || error.status === 403) refused();
      throw error;
    }
  }
  return {
    get: (path, query) => call("GET", path, { query }),
    download: (path) => call("GET", path, { raw: true }),
    post: (path, body, query) => call("POST", path, { body, query }),
    put: (path, body) => call("PUT", path, { body }),
    delete: (path) => call("DELETE", path, {}),
  };
}
