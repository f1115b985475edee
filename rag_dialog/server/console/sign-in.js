// Asks for the admin key, or says where the one-time link is.

import { Failure, keys, request } from "./api.js";
import { h } from "./dom.js";
import { languageButton, logo } from "./shell.js";
import { t } from "./texts.js";
import { field, form, notice, submit } from "./ui.js";

export function signIn({ takesKey, linkError, again }) {
  const input = h("input", { type: "password", required: true, autocomplete: "current-password" });

  async function enter() {
    const key = input.value.trim();
    try {
      if (!/^[!-~]+$/.test(key)) throw new Failure("wrong_key");
      await request("GET", "v1/bots", { key });
    } catch (error) {
      input.select();
      throw error.status === 401 || error.status === 403 ? new Failure("wrong_key") : error;
    }
    keys.keepForTab(key);
    await again();
  }

  document.title = t("signIn.title");
  return h(
    "main.gate",
    h(
      "div.card.stack",
      logo(),
      h("h1", t("signIn.title")),
      linkError && notice("bad", t(linkError.status === 401 ? "signIn.used" : "signIn.linkFailed")),
      takesKey
        ? form(enter, field(t("signIn.key"), input, t("signIn.keyHint")), submit(t("signIn.enter")))
        : [h("p", t("signIn.link")), h("p.muted", t("signIn.setKey"))],
    ),
    languageButton(again),
  );
}
