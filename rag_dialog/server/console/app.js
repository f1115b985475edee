// Signs in, and shows the view that the address names, as in #/knowledge?bot=shop&q=hours.

import { client, keys, request } from "./api.js";
import { h, put } from "./dom.js";
import { shell } from "./shell.js";
import { signIn } from "./sign-in.js";
import { locale, t } from "./texts.js";
import { failed } from "./ui.js";
import conversations from "./views/conversations.js";
import documentView from "./views/document.js";
import gaps from "./views/gaps.js";
import handovers from "./views/handovers.js";
import knowledge from "./views/knowledge.js";
import lessons from "./views/lessons.js";
import overview from "./views/overview.js";
import playground from "./views/playground.js";
import privacy from "./views/privacy.js";
import regression from "./views/regression.js";
import transcript from "./views/transcript.js";
import widget from "./views/widget.js";

const VIEWS = new Map(Object.entries({
  overview, knowledge, conversations, gaps, lessons, regression, playground, widget, handovers, privacy,
  "knowledge/document": documentView,
  "conversations/transcript": transcript,
}));

const app = document.getElementById("app");
let bots = null;
let leaving = new AbortController();

function show(...content) {
  leaving.abort();
  leaving = new AbortController();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  document.documentElement.lang = locale();
  put(app, content);
}

async function start() {
  bots = null;
  const code = new URLSearchParams(location.hash.slice(1)).get("code");
  let linkError = null;
  if (code) {
    history.replaceState(null, "", "#/overview");
    try {
      keys.keepForAll((await request("POST", "v1/sign-in", { body: { code } })).key);
    } catch (error) {
      linkError = error;
    }
  }
  try {
    bots = await request("GET", "v1/bots");
  } catch (error) {
    if (error.status !== 401 && error.status !== 403) return show(h("main.gate", failed(error, start)));
    if (keys.get()) keys.forget();
    show(signIn({ takesKey: error.status === 401, linkError, again: start }));
    return app.querySelector("input")?.focus();
  }
  route();
}

/** What a view is given. `signal` ends when the owner leaves it. */
function context(path, query, bot) {
  const link = (to, values = {}) => {
    const all = Object.entries({ bot: bots.length > 1 ? bot.name : null, ...values }).filter(([, value]) => value);
    return `#/${to}${all.length ? `?${new URLSearchParams(all)}` : ""}`;
  };
  const page = {
    bot,
    link,
    params: Object.fromEntries(query),
    api: client(bot.name, () => bots && start()),
    signal: leaving.signal,
    /** Changes the address, and leaves the drawing to the view. */
    set(values, { replace = false } = {}) {
      Object.assign(page.params, values);
      if (!page.signal.aborted) history[replace ? "replaceState" : "pushState"](null, "", link(path, page.params));
    },
  };
  return page;
}

function route({ focus = false } = {}) {
  const [, named, search] = location.hash.match(/^#\/([^?]*)\??(.*)/) ?? [];
  const [path, query] = [VIEWS.has(named) ? named : "overview", new URLSearchParams(search)];
  const bot = bots.find((each) => each.name === query.get("bot")) ?? bots[0];
  const [section] = path.split("/");
  show();
  const page = context(path, query, bot);
  put(app, shell(page, section, bots, VIEWS.get(path)(page), { redraw: route, restart: start }));
  document.title = `${t(`nav.${section}`)} · ${bot.name}`;
  if (!focus) return;
  scrollTo(0, 0);
  app.querySelector("main").focus({ preventScroll: true });
}

addEventListener("hashchange", () => (bots && !location.hash.startsWith("#code=") ? route({ focus: true }) : start()));
// A file that misses the drop area would otherwise replace the console.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
start();
