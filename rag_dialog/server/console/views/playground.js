// A conversation that is not stored, with the reasons for each reply.

import { h, put } from "../dom.js";
import { teachButton } from "../teach.js";
import { decimal, has, t } from "../texts.js";
import { answerOf, placeOf, statusBadge } from "../turns.js";
import { badge, button, empty, form, heading, problem, redraw, submit, toast } from "../ui.js";

const SIGNALS = ["similarity", "keywords", "history", "reranker"];

/** By bot, so that a look at another view does not end it. */
const chats = new Map();

export default function playground(page) {
  if (!chats.has(page.bot.name)) chats.set(page.bot.name, []);
  const turns = chats.get(page.bot.name);
  const thread = h("div.thread", { role: "log", tabindex: -1, "aria-label": t("transcript.title") });
  const reasons = h("section.card.stack", { tabindex: -1, "aria-label": t("why.title") });
  const input = h("input", { required: true, placeholder: t("playground.ask"), "aria-label": t("playground.ask") });

  async function answer(message, before) {
    const earlier = before.map((turn) => turn.message);
    return { message, earlier, ...(await page.api.post("playground", { messages: [...earlier, message] })) };
  }

  async function send() {
    const message = input.value.trim();
    input.value = "";
    draw(turns.at(-1), message);
    try {
      turns.push(await answer(message, turns));
    } catch (error) {
      input.value ||= message;
      throw error;
    } finally {
      draw(turns.at(-1));
    }
  }

  async function askAgain(place) {
    try {
      if (turns[place]) draw((turns[place] = await answer(turns[place].message, turns.slice(0, place))));
    } catch (error) {
      toast(problem(error), { tone: "bad" });
    }
  }

  function draw(chosen, pending) {
    const said = (message) => h("div.bubble.visitor", h("p.verbatim", message));
    const explain = (turn) => () => {
      draw(turn);
      reasons.focus();
    };
    const exchange = (turn, place) => [
      said(turn.message),
      h(
        "div.bubble.bot.stack.tight",
        { "aria-current": turn === chosen && "true" },
        answerOf({ html: turn.html, text: turn.reply.text }),
        h(
          "div.row",
          h("span.grow", statusBadge(turn.reply.status)),
          button(t("why.button"), explain(turn), { kind: "quiet" }),
          page.bot.has_knowledge && teachButton(page, { ...turn, ...turn.reply }, () => askAgain(place)),
        ),
      ),
    ];
    const waiting = pending && [said(pending), h("div.bubble.bot.muted", t("playground.thinking"))];
    const nothing = !turns.length && !pending && empty("playground", t("playground.none"), t("playground.noneHint"));
    redraw(thread, turns.map(exchange), waiting, nothing);
    if (chosen === turns.at(-1)) thread.scrollTop = thread.scrollHeight;
    put(reasons, h("h2", t("why.title")), chosen ? explanation(chosen) : h("p.muted", t("why.none")));
  }

  function restart() {
    turns.length = 0;
    draw();
    input.focus();
  }

  input.addEventListener("keydown", (event) => event.isComposing && event.key === "Enter" && event.preventDefault());
  draw(turns.at(-1));
  return [
    heading(t("nav.playground"), t("playground.lead"), button(t("playground.restart"), restart, { icon: "refresh" })),
    h(
      "div.columns.top",
      h("section.card.stack.chat", thread, form(send, h("div.row.nowrap", input, submit(t("playground.send"))))),
      reasons,
    ),
  ];
}

function gauge(score, threshold) {
  const [fill, mark] = [h(score >= threshold ? "i.first" : "i.second"), h("b")];
  fill.style.width = `${100 * score}%`;
  mark.style.left = `${100 * threshold}%`;
  const numbers = h(
    "div.row",
    h("span.grow", t("why.score"), " ", h("strong.reading", decimal(score))),
    h("span.muted", `${t("threshold.title")} ${decimal(threshold)}`),
  );
  return h("div.stack.tight", numbers, h("div.gauge", { "aria-hidden": "true" }, fill, mark));
}

function explanation({ reply, rule, score, threshold, lesson, candidates, search_only: searchOnly }) {
  const known = has(`rule.${rule}`);
  return [
    h(
      "div.asked",
      h("small.muted", t("why.rule"), !!rule && [" · ", h("code", rule)]),
      h("strong", t(known ? `rule.${rule}` : "rule.flow")),
      has(`reason.${reply.reason}`) && h("span", t(`reason.${reply.reason}`)),
      lesson && h("span", t("why.lesson", { question: lesson.question, kind: t(`kind.${lesson.kind}`) })),
    ),
    searchOnly && h("small.muted", t("why.searchOnly")),
    threshold != null && gauge(score, threshold),
    candidates.length > 0 && [h("h3", t("why.candidates")), h("ol.stack.tight", candidates.map(candidate))],
  ];
}

function candidate(found, place) {
  const signals = SIGNALS.filter((name) => found[name] != null).map((name) => {
    return h("span", `${t(`signal.${name}`)} `, h("strong", decimal(found[name])));
  });
  const sentence = ({ text, score, quoted }) => h(
    quoted ? "li.sentence.quoted" : "li.sentence",
    h("span.grow", text, " ", quoted && badge(t("why.quoted"), "accent")),
    h("small.muted", decimal(score)),
  );
  return h("li.offer", h(
    "details",
    { open: place === 0 },
    h("summary.row.nowrap", h("span.grow", placeOf(found)), h("strong", decimal(found.score))),
    h(
      "div.stack.tight",
      h("small.row.muted", signals),
      h("small.muted", t(found.sentences.length ? "why.sentences" : "why.unread")),
      found.sentences.length > 0 && h("ul", found.sentences.map(sentence)),
    ),
  ));
}
