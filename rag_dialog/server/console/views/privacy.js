// What is stored about visitors, where and for how long, by this bot's own settings.

import { h } from "../dom.js";
import { t } from "../texts.js";
import { badge, heading, region } from "../ui.js";

export default function privacy(page) {
  const view = region(async () => {
    const { keep_days: days, postgres, location, log_text: logsText, llm, webhook } = await page.api.get("privacy");
    const item = (name, term, tone, ...texts) => h(
      "li.stack.tight",
      h("div.row", h("h3.grow", t(`privacy.${name}`)), badge(term, tone)),
      texts.map((text) => h("p.muted", text)),
    );
    const stored = [
      item(
        "conversations",
        t("privacy.kept", { n: days }),
        "accent",
        t("privacy.conversationsText", { time: t("privacy.kept", { n: days }) }),
        [t(postgres ? "privacy.inPostgres" : "privacy.inFile"), " ", h("code", location)],
      ),
      item("lessons", t("privacy.untilUndone"), "accent", t("privacy.lessonsText")),
      logsText
        ? item("logs", t("privacy.withText"), "warn", t("privacy.logsText"))
        : item("logs", t("privacy.noText"), "good", t("privacy.logsPlain")),
      item("addresses", t("privacy.inMemory"), "good", t("privacy.addressesText")),
      item("browser", t("privacy.noCookies"), "good", t("privacy.browserText")),
    ];
    const receiver = (name, who) => who
      ? item(name, t("privacy.receives"), "warn", t(`privacy.${name}Text`, { who }))
      : item(name, t("privacy.unset"), "good", t(`privacy.${name}None`));
    const part = (title, items) => h("section.card.flush", h("h2", t(title)), h("ul.list", items));
    return [part("privacy.stored", stored), part("privacy.sent", [receiver("llm", llm), receiver("webhook", webhook)])];
  });
  return [heading(t("nav.privacy"), t("privacy.lead")), view];
}
