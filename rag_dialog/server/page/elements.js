// Makes elements, with their words in the visitor's language.

import { recall, remember } from "./storage.js";
import { wording } from "./texts.js";

let chinese = (recall("language") ?? navigator.language).startsWith("zh");

export const find = (id) => document.getElementById(id);

export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

export const button = (label, onclick) => Object.assign(make("button", "", label), { type: "button", onclick });

// Its words change with the language.
export function worded(element, name, values = {}) {
  Object.assign(element.dataset, { text: name, values: JSON.stringify(values) });
  element.textContent = wording(name, chinese, values);
  return element;
}

export function row(name, buttons) {
  const group = make("div", `row ${name}`, ...buttons);
  group.setAttribute("role", "group");
  group.setAttribute("aria-label", wording((group.dataset.label = name), chinese));
  group.hidden = !buttons.length;
  return group;
}

export function translate() {
  const all = (name) => document.querySelectorAll(`[data-${name}]`);
  document.documentElement.lang = chinese ? "zh-CN" : "en";
  for (const each of all("text")) worded(each, each.dataset.text, JSON.parse(each.dataset.values ?? "{}"));
  for (const each of all("hint")) each.placeholder = wording(each.dataset.hint, chinese);
  for (const each of all("label")) {
    each.setAttribute("aria-label", wording(each.dataset.label, chinese));
    if (each.matches("button")) each.title = wording(each.dataset.label, chinese);
  }
}

export function switchLanguage() {
  chinese = !chinese;
  remember("language", chinese ? "zh" : "en");
  translate();
}
