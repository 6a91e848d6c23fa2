// Runs a search, which costs the server a scan. It is not repeated at each poll, only when its
// terms change, after a change or a restart, and on request. One that nobody waits for is aborted.

import { sentenceOf } from "./complaints.js";
import { h } from "./dom.js";
import { duration } from "./format.js";

/** An answer that is younger than this is "just now". */
const FRESH_MS = 5000;

/**
 * @template T
 * @typedef {(signal: AbortSignal, publish: (result: T) => void) => Promise<void>} Search
 */

/** @template T */
export class Scanner {
  /**
   * @param {() => void} redraw
   * @param {(error: unknown) => boolean} complain shows an error at its field, if it has one
   */
  constructor(redraw, complain) {
    this.redraw = redraw;
    this.complain = complain;
    /** @type {T | null} The latest, which stays while the same jobs are searched again. */
    this.result = null;
    this.problem = "";
    this.startedAt = 0;
    this.resultAt = 0;
    this.subject = "";
    this.version = "";
    /** @type {AbortController | null} */
    this.running = null;
    /** @type {Search<T> | null} */
    this.search = null;
  }

  /**
   * @param {unknown[]} subject which jobs are searched; another one discards the result
   * @param {unknown[]} version the rest that the result depends on, such as the page
   * @param {Search<T>} search it may publish a part of its result early
   */
  want(subject, version, search) {
    const wanted = { subject: JSON.stringify(subject), version: JSON.stringify(version) };
    if (wanted.subject !== this.subject) {
      this.result = null;
    }
    this.search = search;
    if (wanted.subject !== this.subject || wanted.version !== this.version) {
      Object.assign(this, wanted);
      this.run();
    }
  }

  async run() {
    if (!this.search) {
      return;
    }
    this.abort();
    const running = new AbortController();
    const startedAt = Date.now();
    Object.assign(this, { running, startedAt, problem: "" });
    this.redraw();
    try {
      await this.search(running.signal, (result) => {
        if (!running.signal.aborted) {
          Object.assign(this, { result, resultAt: startedAt });
          this.redraw();
        }
      });
    } catch (error) {
      if (!running.signal.aborted) {
        this.problem = this.complain(error) ? "A filter has a mistake." : sentenceOf(error);
      }
    }
    if (!running.signal.aborted) {
      this.running = null;
      this.redraw();
    }
  }

  abort() {
    if (this.running) {
      this.running.abort();
      this.running = null;
    }
  }

  /** The next `want` starts afresh. */
  close() {
    this.abort();
    Object.assign(this, { subject: "", search: null, result: null });
  }

  /** How old the result is, and one button that stops the search or repeats it. */
  status() {
    const stop = () => {
      this.abort();
      this.problem = "The search was stopped.";
      this.redraw();
    };
    const age = Date.now() - (this.running ? this.startedAt : this.resultAt);
    const text = this.running ? `Searching…${age < FRESH_MS ? "" : ` ${duration(age)}`}`
      : `As of ${age < FRESH_MS ? "just now" : `${duration(age)} ago`}`;
    return h("div.actions", { "data-key": "scan" },
      this.problem ? h("span.complaint", { role: "alert", "data-key": "problem" }, this.problem)
        : h("span.muted", {}, text),
      h("button.small", { onclick: this.running ? stop : () => this.run() },
        this.running ? "Stop" : "Refresh"));
  }
}
