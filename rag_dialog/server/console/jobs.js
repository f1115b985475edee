// Shows the indexing that is under way, on whichever replica, and what became of the last jobs.

import { Failure } from "./api.js";
import { h, icon } from "./dom.js";
import { moment, t } from "./texts.js";
import { badge, button, confirm, iconButton, notice, pause, problem, redraw, toast } from "./ui.js";
import { sendings } from "./uploads.js";

const [BUSY_MS, IDLE_MS] = [600, 4000];
const ENDED_SHOWN = 3;
const MOST_CAUSES = 200;
const TONES = { waiting: "plain", running: "accent", done: "good", failed: "bad", interrupted: "warn" };

const isOpen = (job) => job.state === "waiting" || job.state === "running";
const isTrouble = (job) => job.state !== "done" || job.failures > 0;

/** `entries` are [name, cause]. */
export function causes(entries) {
  const row = ([name, cause]) => h("li", h("strong", name), h("small.muted", cause));
  const more = entries.length - MOST_CAUSES;
  const rest = more > 0 && h("li.muted", t("andMore", { n: more }));
  return h("ul.causes", entries.slice(0, MOST_CAUSES).map(row), rest);
}

/** Starts a job and waits for its end. */
export async function runJob(api, path, body) {
  let job = await api.post(`jobs/${path}`, body);
  for (let wait = 100; job && isOpen(job); wait = Math.min(2 * wait, IDLE_MS)) {
    await pause(wait);
    const { id } = job;
    job = (await api.get("jobs")).find((each) => each.id === id);
  }
  if (job) await api.delete(`jobs/${job.id}`);
  if (job?.state !== "done") throw new Failure(job?.error?.code ?? "stopped", job?.error?.message);
  return job;
}

export async function deleteDocument({ api }, { name, origin }, changed) {
  if (!(await confirm(t("delete.title", { name }), t(`delete.${origin}`), t("delete")))) return;
  await runJob(api, "delete", { name });
  await changed();
  const undo = origin === "upload" ? null : () => runJob(api, "restore", { name }).then(changed);
  toast(t("delete.done", { name }), { undo });
}

/** Calls `changed` when a job has changed the documents. `wake()` looks at once. */
export function activity(page, changed) {
  const element = h("section.card.flush", { tabindex: -1, hidden: true, "aria-label": t("jobs.title") });
  let [jobs, drawn, results, timer] = [[], "", null, 0];

  element.wake = async () => {
    clearTimeout(timer);
    jobs = await page.api.get("jobs").catch(() => jobs); // the lists below say if the server is away
    if (page.signal.aborted) return;
    const own = (sendings.get(page.bot.name) ?? []).filter((each) => each.active || each.refused.length);
    const ended = jobs.filter((job) => !isOpen(job)).filter((job, place) => place < ENDED_SHOWN || isTrouble(job));
    const shown = [...jobs.filter(isOpen), ...ended.filter((job) => job.kind === "files" || job.kind === "crawl")];
    const state = JSON.stringify([own, shown.map((job) => ({ ...job, updated: 0 }))]);
    if (state !== drawn) {
      const rows = [own.map((each) => sendingRow(each, element.wake)), shown.map((job) => jobRow(page, job, element))];
      redraw(element, h("h2", t("jobs.title")), h("ul.list", rows));
    }
    const now = JSON.stringify(jobs.map((job) => [job.id, isOpen(job), Math.ceil(job.documents / 25)]));
    if (results !== null && now !== results) changed();
    [drawn, results, element.hidden] = [state, now, !own.length && !shown.length];
    clearTimeout(timer);
    timer = setTimeout(element.wake, jobs.some(isOpen) || own.some((each) => each.active) ? BUSY_MS : IDLE_MS);
  };
  page.signal.addEventListener("abort", () => clearTimeout(timer));
  element.wake();
  return element;
}

function sendingRow(sending, wake) {
  const { active, sent, total, refused } = sending;
  const title = active ? t("upload.sending", { sent, total }) : t("upload.refused", { n: refused.length });
  const end = () => wake(Object.assign(sending, active ? { active: false } : { refused: [] }));
  const stop = button(t("cancel"), end, { "data-key": "sending" });
  return h(
    "li.stack.tight",
    h("div.row", icon("upload"), h("strong.grow", title), active ? stop : iconButton("close", t("dismiss"), end)),
    active && h("progress", { value: sent, max: total, "aria-label": title }),
    !active && causes(refused.map(([name, why]) => [name, why()])),
  );
}

function jobRow({ api }, job, list) {
  const title = job.kind === "files" && job.steps > 1 ? t("jobs.many", { n: job.steps }) : t(`jobs.${job.kind}`, job);
  const end = () => api.delete(`jobs/${job.id}`).then(list.wake);
  const tone = job.state === "done" && job.failures ? "warn" : TONES[job.state];
  const state = job.state === "done" && job.failures ? t("jobs.unread", { n: job.failures }) : t(`jobs.${job.state}`);
  return h(
    "li.stack.tight",
    h(
      "div.row",
      icon(job.kind === "crawl" ? "site" : "file"),
      h("strong.grow", title),
      badge(state, tone),
      isOpen(job) ? button(t("cancel"), end, { "data-key": job.id }) : iconButton("close", t("dismiss"), end),
    ),
    job.state === "running" && progress(job, title),
    job.state === "done" && h("small.muted", `${t("jobs.result", { n: job.documents })} · ${moment(job.started)}`),
    job.state === "interrupted" && h("small.muted", t("jobs.again")),
    job.error && notice("bad", problem(job.error)),
    job.failures > 0 && causes(Object.entries(job.failed)),
  );
}

function progress(job, title) {
  const share = job.total ? job.done / job.total : null;
  const value = job.steps > 1 ? (job.steps_done + (share ?? 0)) / job.steps : share;
  const stage = job.stage === "reading" && !job.total ? null : job.stage;
  const words = [
    job.steps > 1 && t("jobs.file", { at: Math.min(job.steps_done + 1, job.steps), ...job }),
    t(`stage.${stage ?? "starting"}`, { ...job, n: job.done }),
  ];
  return [h("progress", { value, "aria-label": title }), h("small.muted", words.filter(Boolean).join(" · "))];
}
