// How a turn and its sources are shown, in any view.

import { h, icon, rendered } from "./dom.js";
import { decimal, t } from "./texts.js";
import { badge } from "./ui.js";

const TONES = { answered: "good", not_found: "warn", clarify: "warn", scripted: "plain" };

export function placeOf({ document, headings }) {
  return [document === "lessons" ? t("lessons.yours") : document, ...headings].join(" › ");
}

export const statusBadge = (status) => badge(t(`status.${status}`), TONES[status]);
export const answerOf = ({ html, text }) => (html ? rendered(html) : h("p.verbatim", text));
export const sourceLine = (section) => h("small.source", icon("file"), placeOf(section));

export function earlierLine(earlier) {
  return earlier?.length > 0 && h("small.muted.clamp", t("after", { message: earlier.at(-1) }));
}

export function badges(turn) {
  const verdict = turn.feedback?.verdict;
  return [
    statusBadge(turn.status),
    turn.doubtful && turn.status === "answered" && badge(t("filter.doubtful"), "warn"),
    verdict && badge(t(`voted.${verdict}`), verdict === "right" ? "good" : "bad"),
  ];
}

export function scoreLine({ score, threshold }) {
  const values = { score: decimal(score), threshold: decimal(threshold) };
  return threshold != null && h("small.muted", t("scoreAgainst", values));
}

export function commentLine({ feedback }) {
  return !!feedback?.comment && h("p.comment", t("comment", { text: feedback.comment }));
}
