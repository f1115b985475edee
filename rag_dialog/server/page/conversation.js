// One conversation: the server's turns, and an outbox of the messages that have no reply yet.
//
// A message stays in the outbox, across reloads, until its turn is seen. It keeps its idempotency key, so
// sending it again fetches a reply that was lost, and carries nothing out twice.

import * as api from "./api.js";
import { recall, remember } from "./storage.js";

const LONGEST_MESSAGE = 2000;

export class Conversation {
  chat = null;
  outbox = []; // each is { message, key, after: the last turn before it, error: a code, or null while it is sent }
  problem = null; // why it could not be opened
  opening = true;
  written = ""; // of the reply that is on its way

  constructor(bot, onChange) {
    Object.assign(this, { bot, onChange });
  }

  get busy() {
    return this.opening || this.outbox.some((each) => !each.error);
  }

  get last() {
    return this.chat.turns.at(-1)?.number ?? 0;
  }

  // What is still on its way no longer reaches the page or the storage.
  abandon() {
    this.onChange = null;
  }

  async open(resume) {
    const earlier = resume ? recall(`conversation ${this.bot}`) : null;
    Object.assign(this, { opening: true, problem: null });
    this.#changed();
    try {
      const gone = (error) => (error.code === "missing" ? null : Promise.reject(error));
      const found = earlier && (await api.read(this.bot, earlier.id).catch(gone));
      const chat = found ?? (await api.create(this.bot));
      this.outbox = (earlier?.outbox ?? []).map((each) => (found ? each : { ...each, after: 0, error: "unsent" }));
      this.#take(chat);
    } catch (error) {
      this.problem = { code: error.code, resume };
    }
    this.opening = false;
    this.#changed();
    const interrupted = this.outbox.find((each) => !each.error);
    if (interrupted) this.#deliver(interrupted);
  }

  // Whoever types a failed message again means that one.
  send(message) {
    const earlier = this.outbox.find((each) => each.message === message);
    const key = earlier && earlier.error !== "outcome_unknown" ? earlier.key : api.newKey();
    const entry = { message, key, after: this.last, error: null };
    this.outbox = [...this.outbox.filter((each) => each !== earlier), entry];
    return this.#deliver(entry);
  }

  withdraw(entry) {
    this.outbox = this.outbox.filter((each) => each !== entry);
    this.#changed();
  }

  vote(turn, verdict) {
    return api.vote(this.bot, this.chat.id, turn.number, verdict);
  }

  async #deliver(entry, repeated = false) {
    this.written = "";
    this.#changed();
    try {
      const turn = await api.send(this.bot, this.chat.id, entry, (text) => {
        this.written += text;
        this.onChange?.();
      });
      // A gap is a turn whose reply was lost, or one from another tab.
      const stale = turn.number !== this.last + 1 || turn.reply.end_reason;
      const fresh = stale && (await api.read(this.bot, this.chat.id).catch(() => null));
      this.outbox = this.outbox.filter((each) => each !== entry);
      if (fresh) this.#take(fresh);
      else if (turn.number > this.last) this.chat.turns.push(turn);
    } catch (error) {
      const harmless = error.code === "outcome_unknown" && !this.chat.conduct.runs_functions;
      if (harmless && !repeated) return this.#deliver(Object.assign(entry, { key: api.newKey() }), true);
      const long = error.code === "invalid" && entry.message.length > LONGEST_MESSAGE;
      entry.error = long ? "too_large" : harmless ? "failed" : error.code;
    }
    this.#changed();
  }

  // The server keeps only the start of a long message.
  #take(chat) {
    const same = ({ message }, entry) =>
      message === entry.message || (message.length >= LONGEST_MESSAGE && entry.message.startsWith(message));
    const answered = (entry) => chat.turns.some((turn) => turn.number > entry.after && same(turn, entry));
    this.outbox = this.outbox.filter((entry) => !answered(entry));
    this.chat = chat;
  }

  #changed() {
    if (this.onChange && this.chat) remember(`conversation ${this.bot}`, { id: this.chat.id, outbox: this.outbox });
    this.onChange?.();
  }
}
