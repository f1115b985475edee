// The questions that went badly, grouped by meaning, the most asked first.

import { h } from "../dom.js";
import { teach } from "../teach.js";
import { moment, number, t } from "../texts.js";
import { earlierLine } from "../turns.js";
import { badge, button, empty, heading, notice, offsetOf, pager, region, toast } from "../ui.js";

const PAGE_SIZE = 20;
const TONES = { refused: "warn", doubtful: "plain", wrong: "bad" };

export default function gaps(page) {
  const list = region(async () => {
    const { gaps: found, more, partial } = await page.api.get("gaps", { limit: PAGE_SIZE, offset: offsetOf(page) });
    const groups = h(
      "div.card.flush",
      found.length
        ? h("ul.list", found.map((gap) => row(page, gap, list.reload)))
        : empty("check", t("gaps.none"), t("gaps.noneHint")),
      pager(page, list, PAGE_SIZE, { shown: found.length, more }),
    );
    return [partial && notice("warn", t("gaps.partial")), groups];
  });
  return [heading(t("nav.gaps"), t("gaps.lead")), list];
}

function row(page, gap, changed) {
  const boxes = gap.wordings.map(() => h("input", { type: "checkbox", checked: true }));
  function open() {
    const wordings = gap.wordings.filter((_, place) => boxes[place].checked);
    if (!wordings.length) return toast(t("gaps.tickOne"), { tone: "warn" });
    const outcomes = new Set(wordings.map((each) => `${each.status} ${each.sources[0]?.id}`));
    teach(page, { wordings, reply: outcomes.size === 1 ? wordings[0] : null, changed });
  }
  const wording = (each, place) => h("li", h(
    "label.tick",
    boxes[place],
    h("span.grow.lines", earlierLine(each.earlier), h("span.clamp", each.message)),
    h("small.muted", `×${number(each.count)}`),
  ));
  const kinds = Object.entries(TONES).filter(([name]) => gap[name]);
  return h(
    "li.gap",
    h("span.count", { title: t("gaps.times", { n: gap.count }) }, number(gap.count)),
    h(
      "div.stack.tight",
      h("div.lines", boxes.length === 1 && earlierLine(gap.wordings[0].earlier), h("strong.question", gap.question)),
      h(
        "div.row",
        kinds.map(([name, tone]) => badge(`${t(`filter.${name}`)} ${number(gap[name])}`, tone)),
        h("small.muted", t("gaps.last", { time: moment(gap.last) })),
      ),
      boxes.length > 1 && h(
        "details",
        { open: boxes.length <= 6 },
        h("summary", t("gaps.wordings", { n: boxes.length })),
        h("ul", gap.wordings.map(wording)),
      ),
    ),
    page.bot.has_knowledge && button(t("teach"), open, { icon: "lessons", kind: "tinted", "aria-haspopup": "dialog" }),
  );
}
