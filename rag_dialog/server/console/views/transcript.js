// One conversation from its start.

import { h } from "../dom.js";
import { teachButton } from "../teach.js";
import { moment, t } from "../texts.js";
import { answerOf, badges, commentLine, scoreLine } from "../turns.js";
import { backLink, badge, button, card, confirm, heading, region, toast } from "../ui.js";

export default function transcript(page) {
  const path = `transcripts/${encodeURIComponent(page.params.id)}`;

  async function erase() {
    if (!(await confirm(t("transcript.deleteTitle"), t("transcript.deleteText"), t("delete")))) return;
    await page.api.delete(path);
    location.replace(page.link("conversations"));
    toast(t("transcript.deleted"));
  }

  const exchange = (turn) => [
    h("div.bubble.visitor", h("p.verbatim", turn.message)),
    h(
      "div.bubble.bot.stack.tight",
      { "aria-current": String(turn.number) === page.params.turn && "true" },
      answerOf(turn),
      commentLine(turn),
      h("div.row", badges(turn), h("span.grow", scoreLine(turn)), page.bot.has_knowledge && teachButton(page, turn)),
    ),
  ];
  const view = region(async () => {
    const { opening, turns, items, end_reason: ended } = await page.api.get(path);
    const detail = ([name, value]) => {
      return h("tr", h("th", name), h("td", typeof value === "string" ? value : JSON.stringify(value)));
    };
    const details = Object.entries(items).map(detail);
    const lead = turns.length > 0 && `${moment(turns[0].time)} · ${t("transcript.turns", { n: turns.length })}`;
    requestAnimationFrame(() => view.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" }));
    return [
      heading(t("transcript.title"), lead, button(t("delete"), erase, { icon: "trash" })),
      h(
        "div.card.thread",
        !!opening?.text && h("div.bubble.bot", h("p.verbatim", opening.text)),
        turns.map(exchange),
        ended && h("div.ending", badge(t(`ended.${ended}`))),
      ),
      details.length > 0 && card(t("transcript.items"), h("div.scroll", h("table", details))),
    ];
  });
  return [backLink(page.link("conversations"), t("nav.conversations")), view];
}
