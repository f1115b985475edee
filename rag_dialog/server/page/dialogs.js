// A source's preview, and the request for a key.

import { find, make, worded } from "./elements.js";

const passage = find("passage");

export function showPassage({ headings, document: name, pages, url, html }) {
  const place = make("span", "", name);
  if (pages.length) worded(place, "pages", { document: name, pages: pages.join(", ") });
  const link = Object.assign(make("a", ""), { href: url, target: "_blank", rel: "noopener noreferrer" });
  const linked = /^https?:\/\//i.test(url ?? "");
  if (linked) link.append(place);
  find("passage-title").textContent = headings.join(" › ") || name;
  find("passage-place").replaceChildren(linked ? link : place);
  find("passage-text").innerHTML = html;
  passage.showModal();
  passage.querySelector("form button").focus(); // `autofocus` would log an error on the widget's host
  find("passage-text").scrollTop = 0;
  // So that Back closes it, and does not leave the chat. A frame leaves its host's history alone.
  if (parent === window) history.pushState("passage", "");
}

passage.onclose = () => history.state === "passage" && !passage.open && history.back();
passage.onclick = (event) => {
  const { left, right, top, bottom } = passage.getBoundingClientRect();
  const outside = event.x < left || event.x > right || event.y < top || event.y > bottom;
  if (event.target === passage && outside) passage.close();
};
addEventListener("popstate", () => history.state !== "passage" && passage.close());
if (history.state === "passage") history.replaceState(null, "");

export function askForKey(wrong) {
  const dialog = find("login");
  worded(find("login-hint"), wrong ? "keyWrong" : "keyNeeded");
  dialog.returnValue = find("key").value = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue && find("key").value.trim())));
}
