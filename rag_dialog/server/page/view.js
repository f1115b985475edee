// Draws a conversation. Only the server's own rendering of Markdown is ever taken as HTML.

import { showPassage } from "./dialogs.js";
import { button, find, make, row, worded } from "./elements.js";
import { setup } from "./setup.js";

const log = find("log");
const drawn = new Map();

// Only what is new is added, so that focus stays where it is and a screen reader reads nothing twice.
export function draw(conversation, actions) {
  const wanted = new Map(parts(conversation, actions));
  for (const [key, element] of drawn) if (!wanted.has(key) && drawn.delete(key)) element.remove();
  let [previous, newest] = [null, null];
  for (const [key, create] of wanted) {
    if (!drawn.has(key)) {
      drawn.set(key, create());
      if (previous) previous.after(drawn.get(key));
      else log.prepend(drawn.get(key));
      if (!newest || drawn.get(key).matches("article")) newest = drawn.get(key);
    }
    previous = drawn.get(key);
  }
  const writing = drawn.get("writing");
  if (writing) writing.firstChild.textContent = conversation.written;
  const latest = [...log.querySelectorAll(".bot:not([aria-busy])")].at(-1);
  for (const each of log.querySelectorAll(".options button, .problem button")) {
    each.disabled = conversation.busy || (each.matches(".options *") && !latest.contains(each));
  }
  if (!log.querySelector(".user")) log.scrollTop = 0;
  else if (newest ?? writing) reveal(writing ?? newest, Boolean(newest));
  find("send").setAttribute("aria-disabled", conversation.busy);
  const days = Math.ceil(conversation.chat?.conduct.keep_days);
  if (days) worded(find("notice"), days > 1 ? "notice" : "noticeOfADay", { days });
}

// A long reply is read from its start, where any call for help stands. Whoever has scrolled away is left there.
let revealed = 0;
function reveal(article, isNew) {
  if (!isNew && log.scrollTop !== revealed) return;
  const asked = article.previousElementSibling;
  const brief = asked?.matches(".user") && asked.offsetHeight < log.clientHeight / 4;
  log.scrollTop = (brief ? asked : article).offsetTop - 16;
  revealed = log.scrollTop;
}

// Each part is a key, and a function that makes its element.
function* parts(conversation, actions) {
  const { chat, outbox, problem } = conversation;
  if (problem) yield [`problem ${problem.code}`, () => trouble(problem.code, { retry: actions.reopen })];
  if (!chat) return problem || (yield ["writing", writing]);
  const opening = chat.opening?.text.trim() && chat.opening;
  if (setup.greeting) yield ["greeting", () => make("article", "bot", make("div", "words plain", setup.greeting))];
  else if (!opening) yield ["greeting", () => make("article", "bot", worded(make("div", "words"), "greeting"))];
  if (opening && opening.text !== setup.greeting) yield* replyParts(conversation, { reply: opening }, actions);
  if (setup.starters?.length && !chat.turns.length && !outbox.length) {
    yield ["starters", () => row("starters", setup.starters.map((each) => button(each, () => actions.say(each))))];
  }
  const unplaced = [...outbox];
  for (const turn of chat.turns) {
    while (unplaced[0]?.error && unplaced[0].after < turn.number) yield* unsentParts(unplaced.shift(), actions);
    yield [`${chat.id} asked ${turn.number}`, () => make("article", "user plain", turn.message)];
    yield* replyParts(conversation, turn, actions);
  }
  if (chat.ended) yield ["ended", () => note("ended", choices({ restart: actions.restart }))];
  for (const entry of unplaced) yield* unsentParts(entry, actions);
}

function* replyParts(conversation, turn, actions) {
  const { id, conduct } = conversation.chat;
  if (turn.reply.text.trim()) yield [`${id} reply ${turn.number}`, () => reply(turn, actions)];
  if (turn.reply.end_reason === "handed_over") {
    yield [`${id} handover ${turn.number}`, () => note(conduct.notifies ? "notified" : "notNotified")];
  }
}

function* unsentParts(entry, actions) {
  const { message, key, error } = entry;
  yield [`unsent ${key} ${error}`, () => make("article", `user plain ${error ? "unsent" : ""}`, message)];
  if (!error) return yield ["writing", writing];
  const again = () => actions.say(message);
  const anew = { sendAnew: () => actions.sayAnew(message) };
  const remedies = { missing: anew, conflict: anew, invalid: {}, too_large: {}, outcome_unknown: { resend: again } };
  const offered = { ...(remedies[error] ?? { retry: again }), edit: () => actions.edit(entry) };
  yield [`problem ${key} ${error}`, () => trouble(error, offered)];
}

const choices = (offered) =>
  make("div", "row", ...Object.entries(offered).map(([name, act]) => worded(button("", () => act()), name)));

const note = (name, ...more) => make("div", "note", worded(make("div", ""), name), ...more);

function trouble(code, offered) {
  const article = make("article", "problem", worded(make("div", ""), code), choices(offered));
  article.setAttribute("role", "alert");
  return article;
}

function writing() {
  const article = make("article", "bot", make("div", "words plain"));
  article.setAttribute("aria-busy", "true");
  return article;
}

function reply(turn, actions) {
  const { text, html, options, sources, status, urgent } = turn.reply;
  const words = make("div", html ? "words" : "words plain", text);
  if (html) words.innerHTML = html;
  dropRepeatedCitations(words, sources);
  const titleOf = (source) => source.headings.slice(-2).join(" › ") || source.document;
  const article = make(
    "article",
    urgent ? "bot urgent" : "bot",
    words,
    row("options", options.map((label) => button(label, () => actions.say(label)))),
    row("sources", sources.map((source) => button(titleOf(source), () => showPassage(source)))),
    row("feedback", turn.number && status !== "scripted" ? verdicts(turn, actions) : []),
  );
  article.dataset.status = status;
  return article;
}

// The line "Source: …" stays if it says more than the buttons below it: a link, a mark's number or a further source.
function dropRepeatedCitations(words, sources) {
  const ours = (line) => sources.some((source) => line.textContent.includes(source.document));
  const lines = [...words.querySelectorAll(".citation")].filter(ours);
  const places = lines.flatMap((line) => line.textContent.split("; "));
  const saysMore = (line) => line.querySelector("a") || /\[\d+\]/.test(line.textContent);
  if (places.length <= sources.length && !lines.some(saysMore)) for (const line of lines) line.remove();
}

function verdicts(turn, actions) {
  const complaint = make("span", "quiet");
  const buttons = ["right", "wrong"].map((verdict) => {
    const own = button("", async () => {
      complaint.remove();
      try {
        await actions.vote(turn, verdict);
        for (const each of buttons) each.setAttribute("aria-pressed", each === own);
      } catch (error) {
        own.parentNode.append(worded(complaint, error.code));
      }
    });
    own.setAttribute("aria-pressed", turn.verdict === verdict);
    return worded(own, verdict);
  });
  return buttons;
}
