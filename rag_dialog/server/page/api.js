// The native API. A failure is an Error with the API's `code`, or with "offline".

export const failure = (code, message = "") => Object.assign(new Error(message), { code });

async function call(method, path, body, headers = {}) {
  const key = sessionStorage.getItem("key");
  const response = await fetch(`v1/${path}`, {
    method,
    headers: { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }), ...headers },
    body: JSON.stringify(body),
  }).catch(() => Promise.reject(failure("offline")));
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw failure(error?.code ?? "offline", error?.message);
}

export const bots = async () => (await (await call("GET", "models")).json()).data.map((each) => each.id);
export const create = async (bot) => (await call("POST", `conversations?${new URLSearchParams({ bot })}`, {})).json();
export const read = async (id) => (await call("GET", `conversations/${id}`)).json();
export const rate = (id, turn, verdict) => call("PUT", `conversations/${id}/turns/${turn}/feedback`, { verdict });

// crypto.randomUUID is missing from a page that is served without TLS.
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

export async function send(id, message, key, onText) {
  const response = await call("POST", `conversations/${id}/messages`, { message, stream: true }, { "Idempotency-Key": key });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (;;) {
    const { value, done } = await reader.read().catch(() => ({ done: true }));
    if (done) throw failure("offline");
    const events = (unread + value).split("\n\n");
    unread = events.pop();
    for (const event of events) {
      const [, name, json] = event.match(/^event: (\w+)\ndata: (.*)$/s);
      const data = JSON.parse(json);
      if (name === "turn") return data;
      if (name === "error") throw failure(data.error.code, data.error.message);
      onText(data.text);
    }
  }
}
