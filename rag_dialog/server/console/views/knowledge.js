// Adds files and sites, and lists the sources and their documents.

import { h, icon } from "../dom.js";
import { activity, causes, deleteDocument, runJob } from "../jobs.js";
import { t } from "../texts.js";
import {
  badge, button, choices, confirm, dialog, empty, field, form, heading, iconButton, linesOf, offsetOf, pager, problem,
  region, searchBox, submit, toast,
} from "../ui.js";
import { chosenFiles, droppedFiles, send } from "../uploads.js";

const PAGE_SIZE = 25;

export default function knowledge(page) {
  const title = heading(t("nav.knowledge"), t("knowledge.lead"));
  if (!page.bot.has_knowledge) return [title, h("div.card", empty("knowledge", t("noBase"), t("noBase.hint")))];
  const changed = () => Promise.all([sources.reload(), documents.reload()]);
  const jobs = activity(page, changed);
  const sources = region(async () => sourceList(page, await page.api.get("sources"), jobs, changed));
  const documents = region(() => documentList(page, documents, changed));
  const narrow = (values, options) => {
    page.set({ ...values, offset: 0 }, options);
    documents.reload();
  };
  const filters = [["", t("filter.all")], ["true", t("document.partial")]];
  return [
    title,
    h("div.columns", dropArea(page, jobs), siteForm(page, jobs)),
    jobs,
    sources,
    h(
      "section.card.flush",
      h(
        "div.toolbar",
        h("h2.grow", t("knowledge.documents")),
        choices(t("filter"), filters, page.params.partial ?? "", (partial) => narrow({ partial })),
        searchBox(t("knowledge.search"), page.params.q, (q) => narrow({ q }, { replace: true })),
      ),
      documents,
    ),
  ];
}

function dropArea(page, jobs) {
  async function add(finding) {
    try {
      const [files, limits] = await Promise.all([finding, page.api.get("sources")]);
      if (!files.length) return toast(t("upload.none"), { tone: "warn" });
      await Promise.all([send(page, files, limits), jobs.wake()]);
      jobs.wake();
    } catch (error) {
      toast(problem(error), { tone: "bad" });
    }
  }
  function picker(label, options, attributes) {
    const input = h("input", { type: "file", hidden: true, ...attributes });
    input.addEventListener("change", () => {
      add(chosenFiles(input));
      input.value = "";
    });
    return [button(label, () => input.click(), options), input];
  }
  const over = (state) => () => area.classList.toggle("over", state);
  const area = h(
    "section.drop",
    { ondragover: over(true), ondragleave: over(false), ondrop: over(false) },
    icon("upload"),
    h("h2", t("upload.drop")),
    h("small.muted", t("upload.types")),
    h(
      "div.row",
      picker(t("upload.files"), { kind: "primary" }, { multiple: true }),
      picker(t("upload.folder"), {}, { webkitdirectory: true }),
    ),
  );
  const dropped = (event) => event.dataTransfer.types.includes("Files") && add(droppedFiles(event.dataTransfer));
  addEventListener("drop", dropped, { signal: page.signal }); // anywhere in this view will do
  return area;
}

function siteForm(page, jobs) {
  const url = h("input", { inputmode: "url", required: true, placeholder: "https://docs.example.org/guide/" });
  const exclude = h("textarea", { rows: 2, placeholder: "changelog/" });
  const most = h("input", { type: "number", min: 1, placeholder: "10000" });
  async function add() {
    const address = url.value.trim();
    await page.api.post("jobs/crawl", {
      url: address.includes("://") || /^[/.~]/.test(address) ? address : `https://${address}`,
      exclude: exclude.value.trim() ? linesOf(exclude) : null,
      max_pages: most.valueAsNumber || null,
    });
    element.reset();
    await jobs.wake();
  }
  const options = h("div.stack.tight", field(t("site.exclude"), exclude), field(t("site.most"), most));
  const element = form(
    add,
    field(t("site.url"), url, t("site.hint")),
    h("details", h("summary", t("site.options")), options),
    h("div.row", submit(t("site.add"))),
  );
  return h("section.card.stack.tight", h("h2", t("site.title")), element);
}

function sourceList(page, { sources, deleted }, jobs, changed) {
  async function remove({ name, url, documents }) {
    if (!(await confirm(t("site.removeTitle", { name }), t("site.removeText", { n: documents }), t("remove")))) return;
    await runJob(page.api, "remove-site", { url });
    await changed();
    toast(t("site.removed"));
  }
  const row = (source) => h(
    "li.row",
    icon(source.kind),
    h(
      "div.grow.lines",
      h("strong", source.name || t("origin.upload")),
      h("small.muted", t("documents", { n: source.documents }), source.configured && ` · ${t(`kept.${source.kind}`)}`),
    ),
    source.unread.count > 0 &&
      button(t("jobs.unread", { n: source.unread.count }), () => showUnread(source), { icon: "alert", kind: "warn" }),
    source.url && button(t("site.refresh"), () => page.api.post("jobs/crawl", { url: source.url }).then(jobs.wake), {
      icon: "refresh",
      "data-key": source.url,
    }),
    source.url && !source.configured && iconButton("trash", t("removeNamed", source), () => remove(source)),
  );
  const bin = h(
    "li.row",
    icon("trash"),
    h("div.grow.lines", h("strong", t("deleted.title")), h("small.muted", t("documents", { n: deleted.length }))),
    button(t("deleted.show"), () => showDeleted(page, deleted, changed)),
  );
  const list = h("ul.list", sources.map(row), deleted.length > 0 && bin);
  return list.children.length > 0 && h("section.card.flush", h("h2", t("knowledge.sources")), list);
}

function showUnread({ name, unread: { count, failed, skipped } }) {
  const entries = [...Object.entries(failed), ...skipped.map((each) => [each, t("unread.type")])];
  dialog(t("unread.title", { name }), h("p.muted", t("unread.lead", { n: count })), causes(entries));
}

function showDeleted({ api }, names, changed) {
  function row(name) {
    async function restore() {
      const { documents } = await runJob(api, "restore", { name });
      await changed();
      box.close();
      toast(t(documents ? "deleted.restored" : "deleted.later", { name }));
    }
    return h("li.row", h("span.grow", name), button(t("restore"), restore, { icon: "undo" }));
  }
  const box = dialog(t("deleted.title"), h("p.muted", t("deleted.lead")), h("ul.stack.tight", names.map(row)));
}

async function documentList(page, list, changed) {
  const { q, partial } = page.params;
  const query = { q, partial, limit: PAGE_SIZE, offset: offsetOf(page) };
  const { documents, total } = await page.api.get("sources/documents", query);
  if (!total && (q || partial)) return empty("search", t("noMatches"), t("noMatches.hint"));
  if (!total) return empty("file", t("knowledge.none"), t("knowledge.noneHint"));
  const row = (each) => h(
    "li.row.nowrap",
    icon(each.origin === "site" ? "site" : "file"),
    h(
      "div.grow.lines",
      h("a.name", { href: page.link("knowledge/document", { name: each.name }) }, each.name),
      h("small.muted", `${t("sections", { n: each.sections })} · ${t(`origin.${each.origin}`)}`),
      each.partial.length > 0 && h("small.clamp", badge(t("document.leftOut"), "warn"), " ", each.partial.join("; ")),
    ),
    iconButton("trash", t("deleteNamed", each), () => deleteDocument(page, each, changed)),
  );
  return [h("ul.list", documents.map(row)), pager(page, list, PAGE_SIZE, { shown: documents.length, total })];
}
