// The chat bubble for the owner's own site: its settings, its tag and a preview.

import { ROOT } from "../api.js";
import { h, put } from "../dom.js";
import { t } from "../texts.js";
import { button, card, field, form, heading, linesOf, notice, region, submit, toast } from "../ui.js";

export default function widget(page) {
  const view = region(async () => {
    const settings = await page.api.get("widget");
    const [preview, state] = [h("div.stack.tight"), h("div.slot")];
    const stage = (hint, content) => put(preview, h("small.muted", t(hint)), h("div.stage", content));
    const edited = (values) => stage("widget.sketch", sketch({ ...values, name: values.name || page.bot.name }));
    function saved(values) {
      const src = new URL(`widget?${new URLSearchParams({ bot: page.bot.name })}`, ROOT);
      if (values.enabled) stage("widget.real", h("iframe", { src, title: t("widget.preview") }));
      else edited(values);
      const live = t("widget.live", { sites: values.origins.join(", ") });
      put(state, values.enabled ? notice("good", live) : notice("warn", t("widget.off")));
    }
    saved(settings);
    return h(
      "div.columns.top",
      h("div.stack", settingsCard(page, settings, edited, saved), tagCard(page, state)),
      card(t("widget.preview"), preview),
    );
  });
  return [heading(t("nav.widget"), t("widget.lead")), view];
}

/** The server shows only what is saved and on, so this follows the typing. */
function sketch({ name, color, greeting, starters }) {
  const element = h(
    "div.sketch",
    h("strong", name),
    h(
      "div.thread",
      !!greeting && h("div.bubble.bot.verbatim", greeting),
      starters.map((starter) => h("span.starter", starter)),
    ),
    h("span.muted", t("playground.ask")),
  );
  element.style.setProperty("--color", color);
  return element;
}

/** Owners paste a page's address, of which only the origin counts. */
function originOf(line) {
  const address = line.includes("://") ? line : `https://${line}`;
  return /^https?:/i.test(address) && !/[*\s]/.test(line) && URL.canParse(address) ? new URL(address).origin : line;
}

function settingsCard({ api }, settings, edited, saved) {
  const enabled = h("input", { type: "checkbox", checked: settings.enabled });
  const origins = h("textarea", { rows: 2, placeholder: "https://www.example.com" }, settings.origins.join("\n"));
  const name = h("input", { value: settings.name, maxlength: 100 });
  const color = h("input", { type: "color", value: settings.color });
  const greeting = h("textarea", { rows: 2, maxlength: 2000 }, settings.greeting);
  const starters = h("textarea", { rows: 3 }, settings.starters.join("\n"));
  const rate = h("input", { type: "number", min: 1, max: 100_000, required: true, value: settings.rate });
  const values = () => ({
    enabled: enabled.checked,
    origins: linesOf(origins).map(originOf),
    name: name.value.trim(),
    color: color.value,
    greeting: greeting.value.trim(),
    starters: linesOf(starters),
    rate: rate.valueAsNumber,
  });
  async function save() {
    const stored = await api.put("widget", values());
    origins.value = stored.origins.join("\n");
    saved(stored);
    toast(t("widget.saved"));
  }
  origins.required = enabled.checked;
  enabled.addEventListener("change", () => (origins.required = enabled.checked));
  for (const each of [name, color, greeting, starters]) each.addEventListener("input", () => edited(values()));
  return card(t("widget.settings"), form(
    save,
    h("label.tick", enabled, h("strong", t("widget.enabled"))),
    field(t("widget.origins"), origins, t("widget.originsHint")),
    h("div.row.nowrap", h("div.grow", field(t("widget.name"), name)), field(t("widget.color"), color)),
    field(t("widget.greeting"), greeting),
    field(t("widget.starters"), starters, t("widget.startersHint")),
    field(t("widget.rate"), rate),
    h("div.row", submit(t("save"))),
  ));
}

function tagCard({ bot }, state) {
  const script = h("script", { src: new URL("widget.js", ROOT), "data-bot": bot.name });
  const tag = h("code.tag", script.outerHTML.replace("></script>", " async></script>"));
  async function copy() {
    getSelection().selectAllChildren(tag);
    const copied = await navigator.clipboard?.writeText(tag.textContent).then(() => true, () => false);
    toast(t(copied ? "widget.copied" : "widget.selected")); // only secure pages have a clipboard
  }
  return card(
    t("widget.tag"),
    h("p.muted", t("widget.tagHint")),
    tag,
    h("div.row", button(t("widget.copy"), copy, { icon: "copy" })),
    state,
    ["localhost", "127.0.0.1", "[::1]"].includes(ROOT.hostname) && h("small.muted", t("widget.local")),
  );
}
