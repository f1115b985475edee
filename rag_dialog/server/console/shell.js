// The sidebar around every view. On a phone it folds into a bar with a menu.

import { keys, ROOT } from "./api.js";
import { h, icon } from "./dom.js";
import { switchLanguage, t } from "./texts.js";
import { button, iconButton } from "./ui.js";

const GROUPS = [
  [null, ["overview", "knowledge"]],
  ["nav.improve", ["conversations", "gaps", "lessons"]],
  ["nav.test", ["playground", "regression"]],
  ["nav.publish", ["widget", "handovers", "privacy"]],
];

export const logo = () => h("span.logo", icon("conversations"));

export function languageButton(redraw) {
  const change = async () => {
    switchLanguage();
    await redraw();
    document.getElementById("language").focus();
  };
  return button(t("otherLanguage"), change, { icon: "site", kind: "quiet", id: "language" });
}

export function shell(page, section, bots, content, { redraw, restart }) {
  const main = h("main", { tabindex: -1 }, content);
  const toggle = iconButton("menu", t("menu"), () => open(!side.classList.contains("open")));
  const open = (state) => toggle.setAttribute("aria-expanded", side.classList.toggle("open", state));
  const item = (name) => h(
    "a",
    { href: page.link(name), "aria-current": name === section && "page", onclick: () => open(false) },
    icon(name),
    t(`nav.${name}`),
  );
  const choose = (event) => (location.hash = page.link(section, { bot: event.target.value }));
  const signOut = () => {
    keys.forget();
    return restart();
  };
  const escape = (event) => {
    if (event.key !== "Escape") return;
    open(false);
    toggle.focus();
  };
  const chat = new URL(bots.length > 1 ? `?${new URLSearchParams({ bot: page.bot.name })}` : "", ROOT);
  const options = bots.map(({ name }) => h("option", { value: name, selected: name === page.bot.name }, name));
  const side = h(
    "header.side",
    { onkeydown: escape },
    h("div.brand", logo(), h("div.grow", h("strong", page.bot.name), h("small", t("console"))), toggle),
    h(
      "div.drawer",
      bots.length > 1 && h("select", { "aria-label": t("bot"), onchange: choose }, options),
      h("nav", GROUPS.map(([title, names]) => [title && h("span.group", t(title)), names.map(item)])),
      h(
        "div.account",
        h("a.button.quiet", { href: chat, target: "_blank" }, icon("out"), t("openChat")),
        languageButton(redraw),
        button(t("signOut"), signOut, { icon: "leave", kind: "quiet" }),
      ),
    ),
  );
  open(false);
  return h("div.frame", h("button.button.skip", { onclick: () => main.focus() }, t("skip")), side, main);
}
