// Calls the server. A failure is an Error with the server's `code`, or with "offline" or "timeout".

import { askForKey } from "./dialogs.js";
import { setup } from "./setup.js";
import { recall, remember } from "./storage.js";

const TIMEOUT_SECONDS = 30;
const KEY = /^[!-~]+$/; // fetch refuses a header with other characters

export const failure = (code) => Object.assign(new Error(code), { code });

// `read` takes the response, and a function to call whenever more of it has come.
async function attempt(method, path, { body, headers, seconds = TIMEOUT_SECONDS, read = (got) => got.json() }) {
  const key = recall("key") ?? "";
  const control = new AbortController();
  let timer;
  const heard = () => {
    clearTimeout(timer);
    timer = setTimeout(() => control.abort(), seconds * 1000);
  };
  heard();
  try {
    const authorization = KEY.test(key) && { Authorization: `Bearer ${key}` };
    const response = await fetch(path, {
      method,
      headers: { "Content-Type": "application/json", ...authorization, ...headers },
      body: JSON.stringify(body),
      signal: control.signal,
    });
    if (response.ok) return await read(response, heard);
    const { error } = await response.json().catch(() => ({})); // a proxy's errors are not ours
    throw failure(error?.code ?? { 413: "too_large", 429: "rate_limit" }[response.status] ?? "unavailable");
  } catch (error) {
    if (control.signal.aborted) throw failure("timeout");
    throw typeof error.code === "string" ? error : failure("offline");
  } finally {
    clearTimeout(timer);
  }
}

async function call(method, path, options = {}) {
  for (;;) {
    try {
      return await attempt(method, path, options);
    } catch (error) {
      const key = error.code === "no_key" && (await askForKey(recall("key")));
      if (!key) throw error;
      remember("key", key);
    }
  }
}

async function readTurn(response, heard, onText) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (;;) {
    const { value, done } = await reader.read();
    if (done) throw failure("offline");
    heard();
    const events = (unread + value).split("\n\n");
    unread = events.pop();
    for (const event of events) {
      const [, name, json] = event.match(/^event: (\w+)\ndata: (.*)$/s);
      const data = JSON.parse(json);
      if (name === "turn") return data;
      if (name === "error") throw failure(data.error.code);
      onText(data.text);
    }
  }
}

const at = (bot, path) => `${setup.kind}/conversations${path}?${new URLSearchParams({ bot })}`;

export const bots = async () => (await call("GET", "v1/models")).data.map((each) => each.id);
export const create = (bot) => call("POST", at(bot, ""), { body: {}, seconds: setup.timeout });
export const read = (bot, id) => call("GET", at(bot, `/${id}`));

export const vote = (bot, id, turn, verdict) =>
  call("PUT", at(bot, `/${id}/turns/${turn}/feedback`), { body: { verdict }, read: () => true });

export const send = (bot, id, { message, key }, onText) =>
  call("POST", at(bot, `/${id}/messages`), {
    body: { message },
    headers: { "Idempotency-Key": key },
    seconds: setup.timeout,
    read: (response, heard) => readTurn(response, heard, onText),
  });

// crypto.randomUUID is missing from a page that is served without TLS.
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
