// The script that an owner puts on their site. It adds a bubble, which opens the chat in a frame.
//
// It has no inline style or markup and makes no fetch, so a host's policy need allow only our scripts and frames.

(async () => {
  const tag = document.currentScript;
  const query = new URLSearchParams({ bot: tag.dataset.bot ?? "" });
  const at = (path) => new URL(path, tag.src);
  const PHONE = "(max-width: 600px), (max-height: 480px), (pointer: coarse) and (max-device-width: 600px)";
  const STYLE = `
    :host { all: initial !important; }
    :host::before, :host::after { content: none !important; }
    @media print { :host { display: none !important; } }
    div {
      position: fixed; inset: auto 20px 20px auto; z-index: 2147483647; margin: 0; padding: 0; border: 0;
      overflow: visible; background: none;
    }
    div > button {
      display: grid; place-items: center; width: 56px; height: 56px; padding: 0; border: 1px solid #8884;
      border-radius: 50%; background: var(--brand); color: var(--on-brand); box-shadow: 0 4px 14px #0004;
      cursor: pointer;
    }
    button:focus-visible { outline: 2px solid #1a1d23; outline-offset: 2px; box-shadow: 0 0 0 6px #fff; }
    svg { width: 26px; fill: none; stroke: currentColor; stroke-width: 2; stroke-linejoin: round; }
    dialog {
      position: fixed; inset: auto 20px 88px auto; width: 400px; height: min(660px, 100dvh - 108px);
      max-width: none; max-height: none; margin: 0; padding: 0; border: 0; border-radius: 12px; overflow: hidden;
      outline: 0; color-scheme: light dark; box-shadow: 0 0 0 1px #8883, 0 12px 40px #0004;
    }
    dialog button { position: absolute; top: 6px; right: 6px; min-height: 44px; font: 14px system-ui; }
    iframe { display: block; width: 100%; height: 100%; border: 0; }
    @media ${PHONE} { dialog { inset: 0; width: 100%; height: 100dvh; border-radius: 0; } }`;
  const ICONS = {
    closed: "M6 4h12a3 3 0 0 1 3 3v7a3 3 0 0 1-3 3h-6l-5 4v-4H6a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3z",
    open: "M5 9l7 7 7-7",
  };

  const [{ default: look }, { wording }] = await Promise.all([
    import(at(`widget/bubble.js?${query}`)),
    import(at("page/texts.js")),
  ]);
  if (!look) return console.warn(`rag-dialog: the widget is off, or ${location.origin} is not one of its origins.`);
  if (!document.body) await new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));
  const address = at(`widget?${query}`);
  const others = [...document.querySelectorAll("rag-dialog-widget")];
  if (others.some((each) => each.dataset.address === address.href)) return;

  // With a value it stores that. The host's storage can be blocked too, and then nothing outlasts the page.
  function kept(name, value) {
    try {
      if (value !== undefined) sessionStorage.setItem(`rag-dialog ${name} ${address}`, value);
      return sessionStorage.getItem(`rag-dialog ${name} ${address}`);
    } catch {
      return null;
    }
  }

  const tags = ["rag-dialog-widget", "div", "button", "dialog", "iframe", "button"];
  const [host, corner, bubble, panel, frame, leave] = tags.map((name) => document.createElement(name));
  const [icon, path] = ["svg", "path"].map((name) => document.createElementNS("http://www.w3.org/2000/svg", name));
  const chinese = navigator.language.startsWith("zh");
  const label = wording("openChat", chinese, look);
  let [wantsFocus, ready] = [false, false];

  function drawBubble() {
    bubble.setAttribute("aria-expanded", panel.open);
    path.setAttribute("d", panel.open ? ICONS.open : ICONS.closed);
  }

  function focusChat() {
    frame.focus();
    if (ready) frame.contentWindow.postMessage("focus", address.origin);
  }

  // The frame loads only now, so a visitor who never opens it starts no conversation.
  function open(byVisitor) {
    if (!frame.isConnected) {
      ready = false;
      Object.assign(frame, { name: `rag-dialog ${kept("chat") ?? ""}`, src: address, title: label });
      panel.append(frame, leave); // until the frame has its own, or one that failed to load would trap a phone
    }
    if (matchMedia(PHONE).matches) panel.showModal();
    else panel.open = true; // show() would take the focus
    if ((wantsFocus = byVisitor)) focusChat();
    kept("open", "yes");
    drawBubble();
  }

  function close() {
    panel.close();
    wantsFocus = false;
    kept("open", "");
    drawBubble();
    bubble.focus();
  }

  // A page that Back brings out of the browser's cache has missed what was said on later pages.
  function resume() {
    frame.remove();
    panel.close();
    drawBubble();
    if (kept("open") && !matchMedia(PHONE).matches) open(false);
  }

  addEventListener("pageshow", (event) => event.persisted && resume());
  bubble.onclick = () => (panel.open ? close() : open(true));
  Object.assign(leave, { textContent: wording("close", chinese), onclick: close });
  panel.oncancel = close; // a phone's Back button
  addEventListener("keydown", (event) => {
    const elsewhere = ![host, document.body].includes(document.activeElement);
    if (event.key === "Escape" && panel.open && !elsewhere) close();
  });
  addEventListener("message", ({ source, origin, data }) => {
    if (source !== frame.contentWindow || origin !== address.origin) return;
    if (data.close) close();
    ready ||= Boolean(data.ready);
    if (data.ready) leave.remove();
    if (data.ready && wantsFocus) focusChat();
    if (data.stored) kept("chat", data.stored);
  });

  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  host.attachShadow({ mode: "open" }).adoptedStyleSheets = [sheet];
  host.dataset.address = address;
  corner.style.setProperty("--brand", look.color);
  corner.style.setProperty("--on-brand", look.textColor);
  for (const each of [bubble, panel]) each.setAttribute("aria-label", label);
  bubble.setAttribute("aria-haspopup", "dialog");
  icon.setAttribute("viewBox", "0 0 24 24");
  icon.append(path);
  bubble.append(icon);
  corner.append(bubble, panel);
  host.shadowRoot.append(corner);
  document.documentElement.append(host); // a body may be transformed, or replaced by the site's router
  resume();
})();
