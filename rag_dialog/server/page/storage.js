// What outlasts a reload of the tab. Where a browser denies storage to a frame, the host page keeps it.

import { inBubble, setup, tellHost } from "./setup.js";

const PLACE = `rag-dialog ${setup.kind} ${setup.bot ?? ""}`;

function load() {
  const fromHost = inBubble && window.name.replace("rag-dialog ", "");
  for (const read of [() => sessionStorage.getItem(PLACE), () => fromHost]) {
    try {
      const found = JSON.parse(read());
      if (found) return found;
    } catch {
      continue;
    }
  }
  return {};
}

let values = load();

// A page that Back brings out of the browser's cache has missed what later pages stored.
addEventListener("pageshow", (event) => event.persisted && (values = { ...values, ...load() }));

export const recall = (name) => values[name];

export function remember(name, value) {
  const stored = JSON.stringify((values = { ...values, [name]: value }));
  try {
    sessionStorage.setItem(PLACE, stored);
  } catch {
    tellHost({ stored });
  }
}
