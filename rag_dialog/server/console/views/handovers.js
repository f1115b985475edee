// The visitors who asked for a person, and whether the webhook was told.

import { h } from "../dom.js";
import { moment, t } from "../texts.js";
import { badge, button, empty, heading, notice, offsetOf, pager, region } from "../ui.js";

const PAGE_SIZE = 25;
const TONES = { pending: "accent", delivered: "good", failed: "bad", no_webhook: "plain" };

export default function handovers(page) {
  let timer;
  const list = region(async () => {
    const query = { limit: PAGE_SIZE, offset: offsetOf(page) };
    const { handovers: found, webhook, more } = await page.api.get("handovers", query);
    clearTimeout(timer);
    if (found.some((each) => each.state === "pending")) {
      timer = setTimeout(() => page.signal.aborted || list.reload(), 3000);
    }
    const retry = (each) => () => page.api.post(`handovers/${each.id}/retry`).then(list.reload);
    const transcript = (each) => page.link("conversations/transcript", { id: each.conversation });
    const row = (each) => h(
      "li.row",
      h(
        "div.grow.wide.stack.tight",
        h("strong.question", each.message || t("handover.opening")),
        h(
          "div.row",
          badge(t(`handover.${each.state}`), TONES[each.state]),
          h("small.muted", moment(each.time)),
          each.attempts > 0 && h("small.muted", t("handover.attempts", { n: each.attempts })),
        ),
        each.state !== "delivered" && each.error && h("small.detail", { lang: "en" }, each.error),
      ),
      webhook && each.state !== "delivered" &&
        button(t("handover.retry"), retry(each), { icon: "refresh", "data-key": each.id }),
      h("a.button", { href: transcript(each) }, t("conversations.open")),
    );
    return [
      !webhook && notice("warn", h("strong", t("handover.unset")), h("p", t("handover.unsetHint"))),
      h(
        "div.card.flush",
        found.length ? h("ul.list", found.map(row)) : empty("handovers", t("handover.none"), t("handover.noneHint")),
        pager(page, list, PAGE_SIZE, { shown: found.length, more }),
      ),
    ];
  });
  return [heading(t("nav.handovers"), t("handover.lead")), list];
}
