// Sends dropped or chosen files to the server, which indexes them in the background.

import { h } from "./dom.js";
import { t } from "./texts.js";
import { problem } from "./ui.js";

const isLitter = (name) => name.split("/").some((step) => /^(\.|~\$|__macosx$|node_modules$)/i.test(step));

/** By bot. Sending goes on while the owner looks at other views. */
export const sendings = new Map();

addEventListener("beforeunload", (event) => {
  if ([...sendings.values()].flat().some((each) => each.active)) event.preventDefault();
});

export const chosenFiles = (input) => [...input.files].map((file) => [file.webkitRelativePath || file.name, file]);

/** As [name, file], with those in folders. */
export async function droppedFiles(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const taken = items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()]); // it is emptied after the event
  const found = [];
  async function walk(entry) {
    if (isLitter(entry.name)) return;
    if (entry.isFile) return found.push([entry.fullPath.slice(1), await new Promise(entry.file.bind(entry))]);
    const reader = entry.createReader();
    for (let some; (some = await new Promise(reader.readEntries.bind(reader))).length; ) {
      for (const each of some) await walk(each);
    }
  }
  for (const [entry, file] of taken) {
    if (entry?.isDirectory) await walk(entry);
    else found.push([file.name, file]);
  }
  return found;
}

export async function send({ api, bot }, files, { types, largest_bytes: largest }) {
  const wanted = files.filter(([name]) => files.length === 1 || !isLitter(name));
  const sending = { active: true, sent: 0, total: wanted.length, refused: [] };
  const batch = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
  sendings.set(bot.name, [sending, ...(sendings.get(bot.name) ?? [])]);
  let lasting = null;
  for (const [name, file] of wanted) {
    const refuse = (why) => sending.refused.push([name, why]);
    if (!sending.active) break;
    if (!types.some((suffix) => name.toLowerCase().endsWith(suffix))) refuse(() => t("unread.type"));
    else if (file.size > largest) refuse(() => t("upload.tooLarge", { n: largest / 2 ** 20 }));
    else if (lasting) refuse(() => h("span", problem(lasting)));
    else {
      await api.post("jobs/files", file, { name: name.normalize("NFC"), batch }).catch((error) => {
        if (error.code === "conflict") return (sending.active = false); // its job was cancelled
        if (error.status === 401 || error.status === 403 || error.status >= 500) lasting = error;
        refuse(() => h("span", problem(error)));
      });
    }
    sending.sent += 1;
  }
  sending.active = false;
}
