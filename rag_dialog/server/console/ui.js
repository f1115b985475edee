// The parts that every view is made of.

import { Failure } from "./api.js";
import { h, icon, put } from "./dom.js";
import { has, t } from "./texts.js";

const TOAST_MS = 12_000;
let fields = 0;

export function heading(title, lead, ...actions) {
  return h("div.heading", h("div.grow", h("h1", title), lead && h("p.muted", lead)), h("div.row", actions));
}

export function card(title, ...content) {
  return h("section.card.stack", h("h2", title), content);
}

export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);
export const backLink = (href, text) => h("a.back", { href }, icon("back"), text);

export function notice(tone, ...content) {
  const role = tone === "bad" && "alert";
  return h(`div.notice.${tone}`, { role }, icon(tone === "good" ? "check" : "alert"), h("div.grow", content));
}

export function empty(name, title, text, ...actions) {
  return h("div.empty", icon(name), h("strong", title), text && h("p.muted", text), actions);
}

/** Worded by its code, with the server's own words below. */
export function problem(error) {
  if (!error.code) reportError(error);
  const key = has(`error.${error.code}`) ? `error.${error.code}` : "error.failed";
  return [h("strong", t(key)), !!error.message && h("small.detail", { lang: "en" }, error.message)];
}

export function failed(error, retry) {
  const again = button(t("retry"), retry, { icon: "refresh" });
  return h("div.empty", { role: "alert" }, icon("alert"), problem(error), again);
}

/** One at a time. It is not `disabled` meanwhile, which would take the focus from it. */
async function busy(element, work, complain) {
  if (element.hasAttribute("aria-busy")) return;
  element.setAttribute("aria-busy", "true");
  try {
    await work();
  } catch (error) {
    complain(error);
  } finally {
    element.removeAttribute("aria-busy");
  }
}

export function button(label, action, { icon: name, kind = "plain", ...attributes } = {}) {
  const element = h(`button.button.${kind}`, { type: "button", ...attributes }, name && icon(name), label);
  element.addEventListener("click", () => busy(element, action, (error) => toast(problem(error), { tone: "bad" })));
  return element;
}

export function iconButton(name, label, action) {
  return button(null, action, { icon: name, kind: "quiet.square", "aria-label": label, title: label });
}

export const submit = (label) => h("button.button.primary", { type: "submit" }, label);

/** A failure is shown in it. Fields are checked here, as the browser would complain in its own language. */
export function form(action, ...content) {
  const complaint = h("div.slot");
  const element = h("form.stack", { novalidate: true }, content, complaint);
  function checked() {
    const wrong = [...element.elements].find((each) => !each.validity.valid || (each.required && !each.value.trim()));
    wrong?.focus();
    if (wrong) throw new Failure(wrong.value.trim() ? "bad_value" : "required");
    return action();
  }
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    put(complaint);
    busy(element, checked, (error) => put(complaint, notice("bad", problem(error))));
  });
  return element;
}

export function field(label, control, hint) {
  control.id = `field-${++fields}`;
  if (hint) control.setAttribute("aria-describedby", `hint-${fields}`);
  const help = hint && h("small.muted", { id: `hint-${fields}` }, hint);
  return h("div.field", h("label", { for: control.id }, label), control, help);
}

export const linesOf = (area) => area.value.split("\n").map((line) => line.trim()).filter(Boolean);

export function searchBox(label, value, search) {
  const input = h("input", { type: "search", value, placeholder: label, "aria-label": label, maxlength: 200 });
  let timer;
  const soon = (event) => {
    clearTimeout(timer);
    if (!event.isComposing) timer = setTimeout(() => search(input.value.trim()), 250);
  };
  for (const name of ["input", "compositionend"]) input.addEventListener(name, soon);
  return h("div.search", icon("search"), input);
}

/** `options` are [value, text]. */
export function choices(label, options, chosen, choose) {
  const buttons = options.map(([value, text]) => {
    const pick = (event) => {
      for (const each of buttons) each.setAttribute("aria-pressed", each === event.currentTarget);
      choose(value);
    };
    return h("button", { type: "button", "aria-pressed": String(value === chosen), onclick: pick }, text);
  });
  return h("div.choices", { role: "group", "aria-label": label }, buttons);
}

/** Shows what `draw` resolves to, or that it is loading or has failed. `reload()` draws it again. */
export function region(draw) {
  const bars = h("div.loading", { role: "status", "aria-label": t("loading") }, h("i"), h("i"), h("i"));
  const element = h("div.region", { tabindex: -1 }, bars);
  let latest = 0;
  element.reload = async () => {
    const mine = ++latest;
    element.setAttribute("aria-busy", "true");
    const content = await Promise.resolve().then(draw).catch((error) => failed(error, element.reload));
    if (mine !== latest) return;
    element.removeAttribute("aria-busy");
    redraw(element, content);
  };
  element.reload();
  return element;
}

/** Keeps the focus on the control with the same `data-key`, or else nearby. */
export function redraw(element, ...content) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  put(element, content);
  if (!focused) return;
  const same = [...element.querySelectorAll("[data-key]:enabled")].find((e) => e.dataset.key === focused.dataset.key);
  (same ?? element).focus({ preventScroll: true });
}

export const offsetOf = (page) => Math.max(0, parseInt(page.params.offset) || 0);

/** For a `region` that lists from the address's `offset`. Either `total` or `more` says whether it goes on. */
export function pager(page, list, size, { shown, total, more = offsetOf(page) + shown < total }) {
  const offset = offsetOf(page);
  if (!offset && !more) return null;
  const turn = (key, name, to, disabled) => button(t(key), async () => {
    page.set({ offset: Math.max(0, to) });
    await list.reload();
    list.scrollIntoView();
  }, { icon: name, disabled, "data-key": key });
  const range = { from: offset + 1, to: offset + shown, total };
  return h(
    "div.pager",
    h("span.muted.grow", shown > 0 && t(total == null ? "range" : "rangeOf", range)),
    turn("previous", "back", offset - size, !offset),
    turn("next", "next", offset + size, !more),
  );
}

export function dialog(title, ...content) {
  const id = `dialog-${++fields}`;
  const close = iconButton("close", t("close"), () => element.close());
  const element = h(
    "dialog",
    { "aria-labelledby": id, onclose: () => element.remove() },
    h("div.title", h("h2.grow", { id }, title), close),
    h("div.stack", content),
  );
  document.body.append(element);
  element.showModal();
  return element;
}

export function confirm(title, text, label) {
  return new Promise((resolve) => {
    const cancel = button(t("cancel"), () => box.close(), { autofocus: true });
    const agree = button(label, () => box.close("yes"), { kind: "danger" });
    const box = dialog(title, h("p", text), h("div.row.end", cancel, agree));
    box.addEventListener("close", () => resolve(box.returnValue === "yes"));
  });
}

/** One with `undo` takes the focus, so that Tab reaches its button, and gives it back when it goes. */
export function toast(content, { tone = "good", undo } = {}) {
  const before = document.activeElement;
  function dismiss() {
    if (element.contains(document.activeElement)) {
      const back = before.isConnected && before !== document.body ? before : document.querySelector("main");
      back.focus({ preventScroll: true });
    }
    element.remove();
  }
  const undone = async () => {
    await undo();
    dismiss();
    toast(t("undone"));
  };
  const element = h(
    `div.toast.${tone}`,
    { tabindex: -1, role: tone === "bad" ? "alert" : "status" },
    icon(tone === "good" ? "check" : "alert"),
    h("div.grow", content),
    undo && button(t("undo"), undone, { icon: "undo" }),
    iconButton("close", t("close"), dismiss),
  );
  const expire = () => (element.matches(":hover, :has(:focus)") ? setTimeout(expire, TOAST_MS) : dismiss());
  const dialogs = document.querySelectorAll("dialog[open] > .stack"); // all else is inert behind one
  if (dialogs.length) dialogs[0].append(element);
  else put(document.getElementById("toasts"), element);
  if (undo) element.focus();
  setTimeout(expire, undo || tone === "bad" ? TOAST_MS : TOAST_MS / 3);
}

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
