// Teaches the bot what to do with a question: from a turn, a gap, the playground or a lost lesson.

import { h, put, rendered } from "./dom.js";
import { t } from "./texts.js";
import { earlierLine, placeOf } from "./turns.js";
import { badge, button, dialog, empty, field, form, notice, problem, region, searchBox, submit, toast } from "./ui.js";

const SECTIONS_OFFERED = 8;
const PHONE = matchMedia("(max-width: 760px)");
const LONGEST_QUERY = 900;

/** Puts back a lesson that was replaced or undone. */
export function teachAgain(api, lesson) {
  const { kind, section, answer, title } = lesson;
  const what = kind === "answer" ? { answer, title } : { section: section?.id };
  return api.post("lessons", { kind, ...what, ...asked(wordingOf(lesson)) });
}

/** With all that makes a new lesson take this one's place. */
export function wordingOf({ question, earlier, after, anywhere, where }) {
  const follow_up = after || anywhere ? !anywhere : null;
  return { message: question, earlier, follow_up, where: where.length ? Object.fromEntries(where) : null };
}

const asked = ({ message, earlier, follow_up, where }) => ({ question: message, earlier, follow_up, where });

export function teachButton(page, turn, changed) {
  const open = () => teach(page, { wordings: [turn], reply: turn, changed });
  return button(t("teach"), open, { icon: "lessons", "aria-haspopup": "dialog" });
}

/** `wordings` are [{message, earlier}]. With the `reply` that they got, it can be confirmed. */
export function teach({ api }, { wordings, reply, draft, changed = () => {} }) {
  const [first] = wordings;
  const given = reply?.status === "answered" ? reply.sources[0] : null;
  const complaint = h("div.slot");
  let [query, teaching] = ["", false];

  async function give(lesson) {
    if (teaching) return;
    teaching = true;
    put(complaint);
    try {
      const { undo, message, tone } = await giveAll(api, wordings.map(scoped), lesson);
      box.close();
      toast(message, { tone, undo: () => undo().then(changed) });
      changed();
    } catch (error) {
      put(complaint, notice("bad", problem(error))).scrollIntoView({ block: "nearest" });
    } finally {
      teaching = false;
    }
  }

  const offer = (section) => h(
    "li.offer",
    h("div.row", h("strong.grow", placeOf(section)), section.id === given?.id && badge(t("teach.given"))),
    h("div.excerpt", rendered(section.html)),
    h("div.row", button(t("teach.section"), () => give({ kind: "section", section: section.id }), { kind: "tinted" })),
  );
  const offers = region(async () => {
    const sections = await likeliest(api, query ? { message: query, where: first.where } : first);
    if (!sections.length) return empty("search", t("teach.noSections"));
    const open = PHONE.matches ? 2 : 3; // so that the other ways to teach are in sight
    const [best, rest] = [sections.slice(0, open), sections.slice(open)];
    const list = (some) => h("ul.stack.tight", some.map(offer));
    return [list(best), rest.length > 0 && h("details", h("summary", t("teach.more", { n: rest.length })), list(rest))];
  });
  const search = (words) => {
    query = words;
    offers.reload();
  };
  const text = h("textarea", { rows: 4, required: true }, draft?.answer);
  const title = h("input", { maxlength: 200, value: draft?.title ?? "" });
  const scopes = ["", "true", "false"].map((value) => h("option", { value }, t(`teach.scope.${value || "auto"}`)));
  const scope = Object.assign(h("select", scopes), { value: String(first.follow_up ?? "") });
  const scoped = (each) => (each.earlier?.length ? { ...each, follow_up: JSON.parse(scope.value || "null") } : each);
  const confirmed = () => give({ kind: "confirmed", section: given?.id });
  const box = dialog(
    t("teach.title"),
    h(
      "div.asked",
      earlierLine(first.earlier),
      h("strong.verbatim", first.message),
      wordings.length > 1 && h("small.muted", t("teach.others", { n: wordings.length - 1 })),
      !!reply?.text && h("p.muted.clamp", t("teach.replied", { text: reply.text })),
    ),
    complaint,
    h(
      "div.teaching",
      h("section.stack.tight", h("h3", t("teach.pick")), searchBox(t("teach.search"), "", search), offers),
      h(
        "div.stack",
        form(
          () => give({ kind: "answer", answer: text.value.trim(), title: title.value.trim() || null }),
          field(t("teach.answer"), text, t("teach.answerHint")),
          field(t("teach.cited"), title, t("teach.citedHint")),
          submit(t("teach.save")),
        ),
        option(
          t("teach.outside"),
          t("teach.uncoveredHint"),
          button(t("teach.uncovered"), () => give({ kind: "uncovered" })),
        ),
        (given || reply?.status === "not_found") && option(
          t("teach.wasRight"),
          t(given ? "teach.confirmHint" : "teach.confirmRefusalHint"),
          button(t("teach.confirm"), confirmed, { icon: "check" }),
        ),
        first.earlier?.length > 0 && field(t("teach.scope"), scope),
      ),
    ),
  );
  box.classList.add("wide");
}

const option = (title, hint, action) => h("section.stack.tight", h("h3", title), h("small.muted", hint), action);

/** A follow-up is also searched with the message before it, which may hold its subject. */
async function likeliest(api, { message, earlier = [], where }) {
  const queries = [message, ...earlier.slice(-1).map((before) => `${before} ${message}`)];
  const search = (query) => {
    const end = [...query].slice(-LONGEST_QUERY).join("");
    return api.post("sources/search", { query: end, k: SECTIONS_OFFERED, where });
  };
  const lists = await Promise.all(queries.map(search));
  const inTurn = lists[0].flatMap((_, place) => lists.map((list) => list[place])).filter(Boolean);
  return [...new Map(inTurn.map((each) => [each.id, each])).values()].slice(0, SECTIONS_OFFERED);
}

/** All the wordings or none. Undoing brings back the lessons that these replaced. */
async function giveAll(api, wordings, lesson) {
  const before = await api.get("lessons");
  const taught = [];
  async function undo() {
    for (const { lesson: { id } } of taught.toReversed()) {
      const replaced = before.find((each) => each.id === id && !each.orphaned);
      if (replaced) await teachAgain(api, replaced);
      else await api.delete(`lessons/${id}`).catch((error) => error.code === "missing" || Promise.reject(error));
    }
  }
  try {
    for (const wording of wordings) {
      taught.push(await api.post("lessons", { ...lesson, ...asked(wording) }));
      if (lesson.kind === "answer") lesson = { kind: "section", section: taught[0].lesson.section.id };
    }
  } catch (error) {
    await undo().catch(() => {}); // the first failure is the one to show
    throw error;
  }
  const astray = taught.filter((each) => !each.holds).length;
  if (astray) return { undo, tone: "warn", message: t("teach.astray", { n: astray }) };
  if (lesson.kind === "confirmed") return { undo, message: t("teach.confirmed") };
  if (taught.some((each) => each.lesson.follow_up)) return { undo, message: t("teach.doneAfter") };
  return { undo, message: t("teach.done", { n: taught.length }) };
}
