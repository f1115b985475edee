// One document as it was read: its sections, and what was left out.

import { h, icon, rendered } from "../dom.js";
import { deleteDocument } from "../jobs.js";
import { t } from "../texts.js";
import { backLink, badge, button, empty, heading, notice, offsetOf, pager, region } from "../ui.js";

const PAGE_SIZE = 30;

export default function documentView(page) {
  const leave = () => {
    if (!page.signal.aborted) location.replace(page.link("knowledge"));
    else dispatchEvent(new HashChangeEvent("hashchange")); // it was restored, so the list is stale
  };
  const view = region(async () => {
    const query = { name: page.params.name ?? "?", limit: PAGE_SIZE, offset: offsetOf(page) };
    const { document: read, sections } = await page.api.get("sources/sections", query);
    const original = { href: read.url, target: "_blank", rel: "noreferrer" };
    const losses = h("ul.bullets", read.partial.map((loss) => h("li", loss)));
    return [
      heading(
        read.name,
        `${t("sections", { n: read.sections })} · ${t(`origin.${read.origin}`)}`,
        /^https?:/i.test(read.url) && h("a.button", original, icon("out"), t("document.original")),
        button(t("delete"), () => deleteDocument(page, read, leave), { icon: "trash" }),
      ),
      read.partial.length > 0 && notice("warn", h("strong", t("document.lost")), losses),
      h(
        "div.card.flush",
        read.sections ? h("ul.list", sections.map(section)) : empty("file", t("document.empty")),
        pager(page, view, PAGE_SIZE, { shown: sections.length, total: read.sections }),
      ),
    ];
  });
  return [backLink(page.link("knowledge"), t("nav.knowledge")), view];
}

function section({ headings, html, pages, questions }) {
  const span = pages.length > 1 ? `${pages[0]}–${pages.at(-1)}` : pages[0];
  return h(
    "li.stack.tight",
    h(
      "div.row",
      h(
        "div.grow.lines",
        headings.length > 1 && h("small.muted", headings.slice(0, -1).join(" › ")),
        h("h2", headings.at(-1) ?? t("document.untitled")),
      ),
      pages.length > 0 && badge(t("document.page", { page: span })),
    ),
    questions.length > 0 && h("small.muted", t("document.alsoAsked", { questions: questions.join(" / ") })),
    rendered(html),
  );
}
