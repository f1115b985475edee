// Holds one conversation with each bot, which outlasts a reload of the tab.

import * as api from "./api.js";
import { switchLanguage, translate } from "./texts.js";
import * as view from "./view.js";

const box = view.find("message");
const menu = view.find("bot");
const PASSING = ["offline", "unavailable", "overloaded", "rate_limit", "no_key"];
let id = null;
let last = null;
let busy = false;

function setBusy(value) {
  busy = value;
  for (const name of ["send", "restart"]) view.find(name).setAttribute("aria-disabled", value);
}

async function withKey(call) {
  for (;;) {
    try {
      return await call();
    } catch (error) {
      const key = error.code === "no_key" && (await view.askForKey(sessionStorage.getItem("key")));
      if (!key) throw error;
      sessionStorage.setItem("key", key);
    }
  }
}

// The address names the bot, so that a link or a frame can.
async function chooseBot() {
  if (menu.hidden) return "";
  const names = await api.bots();
  const bot = new URLSearchParams(location.search).get("bot") || names[0];
  menu.replaceChildren(...names.map((name) => new Option(name, name)));
  menu.value = bot;
  if (!names.includes(bot)) throw api.failure("unknown_bot");
  return bot;
}

async function open(resume) {
  if (busy) return;
  setBusy(true);
  view.find("log").replaceChildren();
  view.showPanel((id = last = null));
  try {
    const bot = await withKey(chooseBot);
    const earlier = resume && sessionStorage.getItem(`conversation${bot}`);
    const gone = (error) => (error.code === "missing" ? api.create(bot) : Promise.reject(error));
    const chat = await withKey(() => (earlier ? api.read(earlier).catch(gone) : api.create(bot)));
    sessionStorage.setItem(`conversation${bot}`, (id = chat.id));
    if (chat.opening) view.finishReply(view.beginReply(), { reply: chat.opening }, say, rate);
    for (const turn of chat.turns) {
      view.retireChoices();
      view.showMessage(turn.message);
      show(view.beginReply(), turn);
    }
    if (chat.end_reason) view.showNote("ended");
  } catch (error) {
    view.showProblem(error, "retry", () => open(resume));
  }
  setBusy(false);
  box.focus();
}

function show(article, turn) {
  view.finishReply(article, turn, say, rate);
  view.showPanel((last = turn));
}

function say(message) {
  if (busy || !id) return false;
  view.retireChoices();
  view.showMessage(message);
  answer(message, api.newKey());
  return true;
}

// A retry has the same key, so a message whose reply was lost is not carried out twice.
async function answer(message, key) {
  setBusy(true);
  box.focus();
  const article = view.beginReply();
  try {
    const turn = await withKey(() => api.send(id, message, key, (text) => view.extendReply(article, text)));
    show(article, turn);
    if (turn.reply.end_reason === "finished") view.showNote("ended");
  } catch (error) {
    article.remove();
    const retry = (problem) => (problem.remove(), answer(message, key));
    if (PASSING.includes(error.code)) view.showProblem(error, "retry", retry);
    else if (["missing", "conflict"].includes(error.code)) view.showProblem(error, "restart", () => open());
    else view.showProblem(error);
    if (!PASSING.includes(error.code)) box.value ||= message;
  }
  setBusy(false);
}

const rate = (turn, verdict) => api.rate(id, turn, verdict).catch((error) => view.showProblem(error));

view.find("composer").onsubmit = (event) => {
  event.preventDefault();
  if (box.value.trim() && say(box.value.trim())) box.value = "";
};
box.onkeydown = (event) => {
  // Safari ends the composition before the Enter that confirms it, and marks that key with 229.
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  view.find("composer").requestSubmit();
};
menu.onchange = () => (location.search = new URLSearchParams({ bot: menu.value }));
view.find("restart").onclick = () => open();
view.find("language").onclick = () => {
  switchLanguage();
  view.showPanel(last);
};

translate();
open(true);
