// What the bot has been taught.

import { h } from "../dom.js";
import { teach, teachAgain, wordingOf } from "../teach.js";
import { moment, t } from "../texts.js";
import { earlierLine, placeOf, sourceLine } from "../turns.js";
import {
  badge, button, choices, empty, heading, notice, offsetOf, pager, problem, region, searchBox, toast,
} from "../ui.js";

const PAGE_SIZE = 25;

export default function lessons(page) {
  const { api } = page;
  const list = region(async () => {
    const all = await api.get("lessons");
    const words = (page.params.q ?? "").toLowerCase();
    const textOf = (each) => [each.question, each.answer, each.section && placeOf(each.section)].join(" ");
    const matches = (each) => textOf(each).toLowerCase().includes(words);
    const found = all.filter((each) => (each.orphaned || !page.params.lost) && matches(each));
    const shown = found.slice(offsetOf(page), offsetOf(page) + PAGE_SIZE);
    const lost = all.filter((each) => each.orphaned).length;
    const toGaps = h("a.button", { href: page.link("gaps") }, t("overview.seeGaps"));
    if (!all.length) return empty("lessons", t("lessons.none"), t("lessons.noneHint"), toGaps);
    return [
      lost > 0 && notice("warn", t("lessons.lost", { n: lost })),
      found.length
        ? h("ul.list", shown.map((each) => row(page, each, all, list.reload)))
        : empty("search", t("noMatches"), t("noMatches.hint")),
      pager(page, list, PAGE_SIZE, { shown: shown.length, total: found.length }),
    ];
  });

  async function save() {
    const href = URL.createObjectURL(await api.download("lessons.jsonl"));
    h("a", { href, download: `${page.bot.name}-lessons.jsonl` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  async function load() {
    try {
      toast(t("lessons.importing"));
      const { imported, orphaned } = await api.post("lessons.jsonl", file.files[0]);
      const lost = orphaned > 0 && ` ${t("lessons.lost", { n: orphaned })}`;
      toast([t("lessons.imported", { n: imported }), lost], { tone: lost ? "warn" : "good" });
      list.reload();
    } catch (error) {
      toast(problem(error), { tone: "bad" });
    }
    file.value = "";
  }

  const file = h("input", { type: "file", hidden: true, accept: ".jsonl,.json,.txt", onchange: load });
  const narrow = (values, options) => {
    page.set({ ...values, offset: 0 }, options);
    list.reload();
  };
  const filters = [["", t("filter.all")], ["true", t("lessons.orphaned")]];
  return [
    heading(
      t("nav.lessons"),
      t("lessons.lead"),
      button(t("lessons.import"), () => file.click(), { icon: "upload" }),
      button(t("lessons.export"), save, { icon: "download" }),
      file,
    ),
    h(
      "section.card.flush",
      h(
        "div.toolbar",
        choices(t("filter"), filters, page.params.lost ?? "", (lost) => narrow({ lost })),
        searchBox(t("lessons.search"), page.params.q, (q) => narrow({ q }, { replace: true })),
      ),
      list,
    ),
  ];
}

/** A gap's answer is kept in one lesson, and its other wordings point to that. */
function row(page, lesson, all, changed) {
  const sharing = all.filter((each) => each.section && each.section.id === lesson.section?.id);
  const answer = sharing.find((each) => each.answer)?.answer;
  const others = lesson.answer ? sharing.filter((each) => each.kind === "section") : [];
  async function restore() {
    for (const each of [lesson, ...others]) await teachAgain(page.api, each);
    await changed();
  }
  async function undo() {
    for (const { id } of [...others, lesson]) await page.api.delete(`lessons/${id}`);
    await changed();
    const message = others.length ? t("lessons.removedWith", { n: others.length }) : t("lessons.removed");
    toast(message, { undo: lesson.orphaned ? null : restore });
  }
  const change = () => teach(page, { wordings: [wordingOf(lesson)], draft: lesson, changed });
  return h(
    "li.turn",
    h(
      "div.stack.tight",
      h("div.lines", lesson.follow_up && earlierLine(lesson.earlier), h("strong.question", lesson.question)),
      answer ? h("p.verbatim.muted.preview", answer) : lesson.section && sourceLine(lesson.section),
      h(
        "div.row",
        badge(t(`kind.${lesson.kind}`), lesson.kind === "uncovered" ? "plain" : "accent"),
        lesson.orphaned && badge(t("lessons.orphaned"), "bad"),
        h("small.muted", moment(lesson.time)),
      ),
    ),
    h(
      "div.row.end",
      button(t(lesson.orphaned ? "lessons.repoint" : "change"), change, { kind: lesson.orphaned ? "tinted" : "quiet" }),
      button(t("undo"), undo, { icon: "undo" }),
    ),
  );
}
