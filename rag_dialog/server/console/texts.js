// Words, numbers and dates in the owner's language. Each text in texts/ is [English, Chinese].

import knowledge from "./texts/knowledge.js";
import review from "./texts/review.js";
import setup from "./texts/setup.js";
import shell from "./texts/shell.js";
import testing from "./texts/testing.js";

const TEXTS = { ...shell, ...knowledge, ...review, ...testing, ...setup };
const CHOICE = "rag-dialog console language";

let chinese = (localStorage.getItem(CHOICE) ?? navigator.language).startsWith("zh");

export function locale() {
  return chinese ? "zh-CN" : navigator.language.startsWith("en") ? navigator.language : "en";
}

export function switchLanguage() {
  chinese = !chinese;
  localStorage.setItem(CHOICE, chinese ? "zh" : "en");
}

export const has = (key) => key in TEXTS;

/** A text like "{n} page|{n} pages" has a form for one and a form for more. */
export function t(key, values = {}) {
  const forms = TEXTS[key][Number(chinese)].split("|");
  const word = (value) => (typeof value === "number" ? number(value) : value);
  return forms.at(values.n === 1 ? 0 : -1).replace(/\{(\w+)\}/g, (_, name) => word(values[name]));
}

export const number = (value) => value.toLocaleString(locale());
export const percent = (part, whole) => (whole ? `${Math.round((100 * part) / whole)}%` : "–");
export const decimal = (value) => (value == null ? "–" : value.toFixed(2));

export function moment(time) {
  const date = new Date(typeof time === "number" ? time * 1000 : time);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return date.toLocaleString(locale(), { year, month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
}

export function day(date) {
  return new Date(`${date}T12:00`).toLocaleDateString(locale(), { month: "short", day: "numeric" });
}
