// How the bot is doing, or the first steps while nobody has asked it anything.

import { dailyChart, legend } from "../chart.js";
import { h, icon } from "../dom.js";
import { day, number, percent, t } from "../texts.js";
import { badge, card, choices, empty, heading, region } from "../ui.js";

const SPANS = ["7", "30", "90"];
const COLUMNS = [
  "overview.date", "overview.questions", "status.answered", "filter.refused", "voted.right", "voted.wrong",
];

export default function overview(page) {
  const span = () => (SPANS.includes(page.params.days) ? page.params.days : "30");
  const gaps = region(() => topGaps(page));
  const view = region(async () => {
    const query = { days: span(), offset_minutes: -new Date().getTimezoneOffset() };
    const { days, keep_days: kept } = await page.api.get("statistics", query);
    const sum = (name) => days.reduce((total, each) => total + each[name], 0);
    const [questions, answered, right, wrong] = ["questions", "answered", "right", "wrong"].map(sum);
    const figure = (label, value, note, to) => {
      const href = page.link(...to);
      return h("a.card.figure", { href }, h("span.muted", label), h("strong", value), h("small", note));
    };
    const only = (filter) => ["conversations", { filter }];
    const votes = t("overview.votes", { right, wrong });
    const perDay = t("overview.perDay", { n: Math.round((10 * questions) / days.length) / 10 });
    const shareAnswered = t("overview.of", { part: answered, whole: questions });
    return [
      !questions && (await firstSteps(page)),
      h(
        "div.figures",
        figure(t("overview.questions"), number(questions), perDay, only(null)),
        figure(t("overview.answered"), percent(answered, questions), shareAnswered, only(null)),
        figure(t("filter.refused"), number(sum("refused")), t("overview.seeGaps"), ["gaps"]),
        figure(t("overview.helpful"), percent(right, right + wrong), votes, only("wrong")),
      ),
      card(t("overview.daily"), questions ? daily(days) : empty("overview", t("overview.quiet"))),
      kept < days.length && h("small.muted", t("overview.kept", { n: kept })),
      questions > 0 && gaps,
    ];
  });
  const choose = (days) => {
    page.set({ days });
    view.reload();
  };
  const spans = choices(t("overview.period"), SPANS.map((n) => [n, t("days", { n })]), span(), choose);
  return [heading(t("nav.overview"), t("overview.lead"), spans), view];
}

function daily(days) {
  const cells = (each) => [each.questions, each.answered, each.refused, each.right, each.wrong].map(number);
  const table = h(
    "table",
    h("tr", COLUMNS.map((name) => h("th", { scope: "col" }, t(name)))),
    days.toReversed().map((each) => h("tr", [day(each.day), ...cells(each)].map((cell) => h("td", cell)))),
  );
  return [
    legend(["first", t("status.answered")], ["second", t("filter.refused")], ["third", t("status.clarify")]),
    dailyChart(days),
    h("details", h("summary", t("asTable")), h("div.scroll", table)),
  ];
}

async function topGaps(page) {
  const { gaps } = await page.api.get("gaps", { limit: 5 });
  const row = (gap) => h(
    "li.row.nowrap",
    h("a.name.grow.clamp", { href: page.link("gaps") }, gap.question),
    badge(t("gaps.times", { n: gap.count })),
  );
  const list = h("ul.list", gaps.slice(0, 5).map(row));
  return gaps.length > 0 && h("section.card.flush", h("h2", t("overview.gaps")), list);
}

async function firstSteps(page) {
  const [sources, widget] = await Promise.all([
    page.bot.has_knowledge && page.api.get("sources"),
    page.api.get("widget"),
  ]);
  const steps = [
    page.bot.has_knowledge && ["knowledge", sources.documents > 0],
    ["playground", false],
    ["widget", widget.enabled],
    ["gaps", false],
  ];
  const tick = () => h("span.count.done", { role: "img", "aria-label": t("jobs.done") }, icon("check"));
  const step = ([name, done], place) => h("li", h(
    "a.step",
    { href: page.link(name) },
    done ? tick() : h("span.count", place + 1),
    h("span.grow.lines", h("strong", t(`steps.${name}`)), h("small.muted", t(`steps.${name}Hint`))),
    icon("next"),
  ));
  return h("section.card.flush", h("h2", t("steps.title")), h("ol.list", steps.filter(Boolean).map(step)));
}
