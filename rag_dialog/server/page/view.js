// Draws the conversation. Only the server's own rendering of an answer is ever taken as HTML.

import { say, translate } from "./texts.js";

export const find = (id) => document.getElementById(id);

const NEW_TAB = { target: "_blank", rel: "noopener noreferrer" };

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

function worded(element, name) {
  element.dataset.text = name;
  element.textContent = say(name);
  return element;
}

function button(label, onclick) {
  return Object.assign(make("button", "", label), { type: "button", onclick });
}

function row(name, buttons) {
  const group = make("div", `row ${name}`, ...buttons);
  group.setAttribute("role", "group");
  group.dataset.label = name;
  group.hidden = !buttons.length;
  return group;
}

function add(article) {
  find("log").append(article);
  reveal(article);
  return article;
}

// A long reply is read from its start, where any call for help stands.
function reveal(article) {
  const asked = article.previousElementSibling;
  const brief = asked?.matches(".user") && asked.offsetHeight < find("log").clientHeight / 4;
  find("log").scrollTop = (brief ? asked : article).offsetTop - 8;
}

export const showMessage = (text) => add(make("article", "user plain", text));

export function showNote(name) {
  add(worded(make("p", "quiet"), name));
}

export function showProblem(error, action, onclick) {
  const detail = ["invalid", "conflict", "forbidden"].includes(error.code) ? error.message : "";
  const article = make("article", "problem", worded(make("div", ""), error.code), make("div", "quiet", detail));
  if (action) article.append(make("div", "row", worded(button("", () => onclick(article)), action)));
  article.setAttribute("role", "alert");
  add(article);
}

export function beginReply() {
  const article = make("article", "bot", make("div", "words plain"));
  article.setAttribute("aria-busy", "true");
  return add(article);
}

export function extendReply(article, text) {
  article.firstChild.append(text);
}

export function finishReply(article, turn, choose, rate) {
  const { reply } = turn;
  const words = make("div", turn.html ? "words" : "words plain", reply.text);
  if (turn.html) words.innerHTML = turn.html;
  for (const each of words.querySelectorAll("a")) Object.assign(each, NEW_TAB);
  const options = reply.options.map((label) => button(label, () => choose(label)));
  const sources = reply.sources.map((source) => button(titleOf(source), () => showPassage(source)));
  const rated = turn.number && reply.status !== "scripted";
  const verdicts = rated ? ["right", "wrong"].map((each) => verdictButton(each, turn, rate)) : [];
  article.replaceChildren(words, row("options", options), row("sources", sources), row("feedback", verdicts));
  article.dataset.status = reply.status;
  article.classList.toggle("urgent", reply.urgent.length > 0);
  article.hidden = !reply.text;
  article.removeAttribute("aria-busy");
  translate(article);
  reveal(article);
}

export function retireChoices() {
  for (const each of document.querySelectorAll(".options button, .problem button")) each.disabled = true;
}

function verdictButton(verdict, turn, rate) {
  const own = button("", async () => {
    if (!(await rate(turn.number, verdict))) return;
    for (const each of own.parentNode.children) each.setAttribute("aria-pressed", each === own);
  });
  own.setAttribute("aria-pressed", turn.feedback?.verdict === verdict);
  return worded(own, verdict);
}

const titleOf = (source) => source.headings.slice(-2).join(" › ") || source.id;

function showPassage(source) {
  const pages = source.pages.length ? `, ${say("pages", { pages: source.pages.join(", ") })}` : "";
  find("passage-title").textContent = source.headings.join(" › ") || source.id;
  const place = source.document + pages;
  const link = /^https?:\/\//i.test(source.url ?? "") && Object.assign(make("a", "", place), NEW_TAB, { href: source.url });
  find("passage-place").replaceChildren(link || place);
  find("passage-text").textContent = source.text;
  find("passage").showModal();
}

export function showPanel(turn) {
  const [score, threshold] = [turn?.reply.score ?? 0, turn?.threshold ?? null];
  const searched = threshold !== null;
  const digits = searched && score.toFixed(2) === threshold.toFixed(2) ? 4 : 2;
  const numbers = { score: score.toFixed(digits), threshold: threshold?.toFixed(digits) };
  find("topic").textContent = turn?.topic ?? say("noTopic");
  find("score").textContent = say(searched ? (score >= threshold ? "passed" : "below") : "unsearched", numbers);
  find("fill").style.width = `${searched ? 100 * score : 0}%`;
  find("fill").classList.toggle("passed", score >= threshold);
  find("mark").style.left = `${100 * threshold}%`;
  find("mark").hidden = !searched;
}

export function askForKey(wrong) {
  const dialog = find("login");
  find("login-hint").textContent = say(wrong ? "keyWrong" : "keyNeeded");
  dialog.returnValue = find("key").value = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue && find("key").value.trim())));
}
