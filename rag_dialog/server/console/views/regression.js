// Replays every lesson, shows what broke, and lets the owner choose the threshold.

import { legend, pointAt, tradeOffChart } from "../chart.js";
import { h, put } from "../dom.js";
import { teach, wordingOf } from "../teach.js";
import { decimal, moment, number, t } from "../texts.js";
import { earlierLine, placeOf } from "../turns.js";
import {
  badge, button, card, empty, field, heading, notice, offsetOf, pager, problem, region, toast,
} from "../ui.js";

const PAGE_SIZE = 25;
const TONES = { broken: "bad", changed: "warn", fails: "plain", passes: "good" };

export default function regression(page) {
  const { api } = page;
  const progress = h("div.slot");
  let timer;

  async function watch() {
    clearTimeout(timer);
    const { running, done, total } = await api.get("regression").catch(() => ({})); // the view will say why
    if (page.signal.aborted) return;
    const words = running && t("regression.progress", { done, total });
    const bar = h("progress", { value: total ? done : null, max: total, "aria-label": words });
    put(progress, running && h("div.card.stack.tight", h("strong", words), bar));
    if (running) timer = setTimeout(watch, 500);
    else await view.reload();
  }

  const replay = () => api.post("regression").then(watch);
  const view = region(async () => {
    const [{ running, error, report }, setting, lessons] = await Promise.all(
      ["regression", "threshold", "lessons"].map((path) => api.get(path)),
    );
    if (running) timer = setTimeout(watch);
    const stale = report && (report.threshold !== setting.threshold || differ(report.cases, lessons));
    const [title, hint] = lessons.length ? ["notRun", "notRunHint"] : ["none", "noneHint"];
    const nothing = empty("regression", t(`regression.${title}`), t(`regression.${hint}`, { n: lessons.length }));
    return [
      error && notice("bad", problem({ code: "replay_failed", message: error })),
      stale && !running && notice("warn", t("regression.stale")),
      report?.cases.length ? results(page, report, view) : !running && h("div.card", nothing),
      thresholdCard(api, setting, report, lessons.length ? replay : view.reload),
    ];
  });
  const start = button(t("regression.run"), replay, { icon: "play", kind: "primary" });
  return [heading(t("nav.regression"), t("regression.lead"), start), progress, view];
}

function differ(cases, lessons) {
  const replayed = new Set(cases.map((each) => `${each.lesson.id} ${each.lesson.time}`));
  return cases.length !== lessons.length || lessons.some((each) => !replayed.has(`${each.id} ${each.time}`));
}

function results(page, { cases, time, threshold }, view) {
  const inState = (state) => cases.filter((each) => each.state === state);
  const figure = (state) => h(
    `div.card.figure.${inState(state).length ? TONES[state] : "plain"}`,
    h("span.muted", t(`state.${state}`)),
    h("strong", number(inState(state).length)),
    h("small", t(`state.${state}Hint`)),
  );
  const troubled = ["broken", "changed", "fails"].flatMap(inState);
  const list = region(() => {
    const shown = troubled.slice(offsetOf(page), offsetOf(page) + PAGE_SIZE);
    return [
      h("ul.list", shown.map((each) => row(page, each, view.reload))),
      pager(page, list, PAGE_SIZE, { shown: shown.length, total: troubled.length }),
    ];
  });
  return [
    h("div.figures", ["passes", "broken", "changed", "fails"].map(figure)),
    h("small.muted", t("regression.ran", { time: moment(time), threshold: decimal(threshold) })),
    troubled.length
      ? h("section.card.flush", h("h2", t("regression.attention")), list)
      : notice("good", t("regression.allPass", { n: cases.length })),
  ];
}

function row(page, { lesson, state, cause, status, score, source, text, was }, changed) {
  const reply = { status, text, sources: source ? [source] : [] };
  const mend = () => teach(page, { wordings: [wordingOf(lesson)], reply, changed });
  const side = (label, place, words) => h(
    "div.lines",
    h("small.muted", label),
    h("strong", place),
    !!words && h("p.verbatim.excerpt", words),
  );
  const expected = lesson.section ? placeOf(lesson.section) : t("regression.refusal");
  return h(
    "li.stack.tight",
    h(
      "div.row",
      h("div.grow.wide.lines", lesson.after && earlierLine(lesson.earlier), h("strong.question", lesson.question)),
      badge(t(`state.${state}`), TONES[state]),
      button(t("regression.mend"), mend, { icon: "lessons" }),
    ),
    h("p", t(`cause.${cause ?? "reworded"}`, { score: decimal(score) })),
    h(
      "div.compare",
      side(t("regression.expected"), expected, was),
      side(t("regression.now"), source && status === "answered" ? placeOf(source) : t(`status.${status}`), text),
    ),
  );
}

function thresholdCard(api, { threshold, basis, fixed }, report, changed) {
  const curves = [["first", report?.curve, "taught"], ["second", report?.unseen_curve, "unseen"]]
    .filter(([, points]) => report?.cases.length && points.length);
  const slider = h("input", { type: "range", min: 0, max: 1, step: 0.01, value: threshold });
  const [value, outcomes] = [h("strong.reading"), h("div.slot")];
  const plot = curves.length > 0 && tradeOffChart(curves, () => slider.valueAsNumber);
  function follow() {
    const outcome = (points) => t("regression.outcome", pointAt(points, slider.valueAsNumber));
    const entries = curves.map(([tone, points, name]) => [tone, t(`curve.${name}`, { outcome: outcome(points) })]);
    put(value, decimal(slider.valueAsNumber));
    put(outcomes, plot && legend(...entries));
    if (plot) plot.draw();
  }
  async function save(chosen) {
    await api.put("threshold", { threshold: chosen });
    toast(t("threshold.saved"));
    await changed();
  }
  slider.addEventListener("input", follow);
  follow();
  return card(
    t(plot ? "regression.plot" : "threshold.title"),
    h("p.muted", t("threshold.lead"), plot && ` ${t("threshold.curves")}`),
    plot,
    outcomes,
    h("div.row.nowrap", h("div.grow", field(t("threshold.title"), slider)), value),
    h(
      "div.row",
      h("small.muted.grow.wide", t(fixed ? "threshold.fixed" : `basis.${basis}`, { threshold: decimal(threshold) })),
      !fixed && basis === "calibrated" && button(t("threshold.reset"), () => save(null), { "data-key": "save" }),
      !fixed && button(t("threshold.save"), () => save(slider.valueAsNumber), { kind: "primary", "data-key": "save" }),
    ),
  );
}
