// Connects the controls of the chat page, or of the widget's frame, to one conversation.

import * as api from "./api.js";
import { Conversation } from "./conversation.js";
import { find, switchLanguage, translate } from "./elements.js";
import { inBubble, setup, tellHost } from "./setup.js";
import { recall, remember } from "./storage.js";
import { draw } from "./view.js";

const [box, menu] = [find("message"), find("bot")];
const botInAddress = () => new URLSearchParams(location.search).get("bot");
let conversation = null;

// On a touch screen that would raise the keyboard over the reply.
function focusBox() {
  (matchMedia("(pointer: coarse)").matches ? find("log") : box).focus({ preventScroll: true });
}

function write(text) {
  remember("draft", (box.value = text));
}

const actions = {
  say(message) {
    if (conversation.busy || !conversation.chat) return;
    conversation.send(message);
    if (document.activeElement !== box) focusBox();
  },
  async sayAnew(message) {
    await open(false);
    if (conversation.chat) actions.say(message);
    else write(message);
  },
  edit(entry) {
    write([entry.message, box.value].filter(Boolean).join("\n"));
    conversation.withdraw(entry);
    box.focus();
  },
  restart() {
    write("");
    open(false);
    focusBox();
  },
  reopen() {
    const opened = open(conversation.problem.resume);
    focusBox();
    return opened;
  },
  vote: (turn, verdict) => conversation.vote(turn, verdict),
};

// The address names the bot, so that a link or a frame can.
async function chooseBot() {
  if (!setup.several) return setup.bot ?? "";
  const names = await api.bots();
  const bot = botInAddress() || names[0];
  menu.replaceChildren(...names.map((name) => new Option(name, name)));
  Object.assign(menu, { value: bot, hidden: false });
  if (!names.includes(bot)) throw api.failure("unknown_bot");
  return bot;
}

async function open(resume) {
  conversation?.abandon();
  const own = (conversation = new Conversation(null, () => draw(own, actions)));
  own.address = botInAddress();
  own.onChange();
  try {
    if (setup.kind === "widget" && !setup.bot) throw api.failure("widget_off");
    own.bot = await chooseBot();
  } catch (error) {
    Object.assign(own, { opening: false, problem: { code: error.code, resume } });
    return own.onChange?.();
  }
  await own.open(resume);
}

find("composer").onsubmit = async (event) => {
  event.preventDefault();
  if (!box.value.trim() || conversation.busy) return;
  if (!conversation.chat) await actions.reopen();
  if (!conversation.chat || conversation.busy) return;
  actions.say(box.value.trim());
  write("");
};

// Safari ends a composition before the key that ends it, and marks that key with 229.
const composing = (event) => event.isComposing || event.keyCode === 229;

box.oninput = () => remember("draft", box.value);
box.onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || composing(event)) return;
  event.preventDefault();
  find("composer").requestSubmit();
};
menu.onchange = () => {
  history.pushState(null, "", `?${new URLSearchParams({ bot: menu.value })}`);
  open(true);
};
addEventListener("popstate", () => conversation.address !== botInAddress() && open(true));
addEventListener("pageshow", (event) => event.persisted && open(true));
find("restart").onclick = actions.restart;
find("language").onclick = switchLanguage;

if (setup.color) {
  document.body.classList.add("widget");
  document.body.style.setProperty("--brand", setup.color);
  document.body.style.setProperty("--on-brand", setup.textColor);
}
if (inBubble) {
  Object.assign(find("leave"), { hidden: false, onclick: () => tellHost({ close: true }) });
  addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !composing(event) && !find("passage").open) tellHost({ close: true });
  });
  addEventListener("message", (event) => event.source === parent && event.data === "focus" && focusBox());
  tellHost({ ready: true });
}
if (parent === window) focusBox();
box.value ||= recall("draft") ?? "";
translate();
open(true);
