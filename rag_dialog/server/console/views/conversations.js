// What was asked and answered, newest first.

import { h } from "../dom.js";
import { teachButton } from "../teach.js";
import { moment, t } from "../texts.js";
import { answerOf, badges, commentLine, earlierLine } from "../turns.js";
import { choices, empty, heading, offsetOf, pager, region, searchBox } from "../ui.js";

const PAGE_SIZE = 20;
const FILTERS = ["all", "refused", "doubtful", "wrong"];

export default function conversations(page) {
  const filter = () => (FILTERS.includes(page.params.filter) ? page.params.filter : "all");
  const row = (turn) => h(
    "li.turn",
    h(
      "div.stack.tight",
      h("div.lines", earlierLine(turn.earlier), h("strong.question", turn.message)),
      h("div.preview", answerOf(turn)),
      commentLine(turn),
      h("div.row", badges(turn), h("small.muted", moment(turn.time))),
    ),
    h(
      "div.row.end",
      h(
        "a.button.quiet",
        { href: page.link("conversations/transcript", { id: turn.conversation, turn: turn.number }) },
        t("conversations.open"),
      ),
      page.bot.has_knowledge && teachButton(page, turn),
    ),
  );
  const list = region(async () => {
    const query = { filter: filter(), q: page.params.q, limit: PAGE_SIZE, offset: offsetOf(page) };
    const { turns, more } = await page.api.get("turns", query);
    const nothing = query.q || query.filter !== "all"
      ? empty("search", t("noMatches"), t("noMatches.hint"))
      : empty("conversations", t("conversations.none"), t("conversations.noneHint"));
    return [
      turns.length ? h("ul.list", turns.map(row)) : nothing,
      pager(page, list, PAGE_SIZE, { shown: turns.length, more }),
    ];
  });
  const narrow = (values, options) => {
    page.set({ ...values, offset: 0 }, options);
    list.reload();
  };
  const filters = FILTERS.map((name) => [name, t(`filter.${name}`)]);
  return [
    heading(t("nav.conversations"), t("conversations.lead")),
    h(
      "section.card.flush",
      h(
        "div.toolbar",
        choices(t("filter"), filters, filter(), (chosen) => narrow({ filter: chosen })),
        searchBox(t("conversations.search"), page.params.q, (q) => narrow({ q }, { replace: true })),
      ),
      list,
    ),
  ];
}
