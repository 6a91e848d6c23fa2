// A job's page: why it failed, its body, and what will happen to it next.

import { fetchBytes, find } from "./api.js";
import { viewOf } from "./bytes.js";
import { actOnJob, actionButton, actionsFor } from "./changes.js";
import { perform } from "./dialogs.js";
import { h, render } from "./dom.js";
import { CAUSES, attempts, capitalized, counted, duration, size } from "./format.js";
import { badge, empty, facts, heading, tubeLink, when } from "./parts.js";

const MAX_SHOWN_BYTES = 262144;

/**
 * A plain link could not carry the token.
 * @param {number} id
 */
function download(id) {
  perform(async () => {
    const href = URL.createObjectURL(await fetchBytes(`jobs/${id}/body`));
    h("a", { href, download: `job-${id}.body` }).click();
    URL.revokeObjectURL(href);
    return `Downloaded job-${id}.body.`;
  });
}

/**
 * @param {Job} job
 * @param {import("./bytes.js").View} body
 */
function bodyCard(job, { kind, text, shown }) {
  return h("section.card", { "data-key": "body" },
    h("header.bar", {},
      h("div.actions", {}, h("h2", {}, "Body"), h("span.muted", {}, `${kind}, ${size(job.bytes)}`)),
      h("button.small", { onclick: () => download(job.id) }, "Download")),
    text && h(kind === "Binary" ? "pre.hex" : "pre", { id: "body", tabindex: 0 }, text),
    shown < job.bytes && h("footer.bar.muted", {}, `This is its first ${size(shown)}.`));
}

/**
 * @param {Failure} failure
 * @param {string} error
 * @param {Server} server
 */
function failureCard(failure, error, server) {
  return h("section.card.buried", { "data-key": "failure" },
    h("header.bar", {},
      h("h2", {}, CAUSES[failure.cause]), h("span.muted", {}, when(failure.at, server))),
    error && h("pre", { id: "error", tabindex: 0 }, error),
    error && failure.cause !== "failed" &&
      h("footer.bar.muted", {}, "This text is from an earlier attempt."));
}

/**
 * @param {Job} job
 * @param {Server} server
 */
function factsCard(job, server) {
  const due = job.due_at && when(job.due_at, server);
  const next = {
    ready: "When a worker takes it", reserved: null, delayed: due, buried: "When retried" };
  const rule = Object.entries(job.rule || {}).filter(([, value]) => value !== null);
  const events = Object.entries({
    reservation: job.reserves,
    timeout: job.timeouts,
    release: job.releases,
    burial: job.buries,
    kick: job.kicks,
  }).filter(([, count]) => count > 0);
  return h("section.card", {},
    h("header.bar", {}, h("h2", {}, "Details")),
    facts([
      ["Attempts", attempts(job)],
      ["Runs next", job.body_lost ? "Never: its body is lost" : next[job.state]],
      ["Held by", job.worker && h("code", {}, job.worker)],
      ["Times out", job.state === "reserved" && due],
      ["Put", when(job.created_at, server)],
      ["Priority", `${job.pri}`],
      ["Time to run", duration(job.ttr_ms)],
      ["Key", job.key && h("code", {}, job.key)],
      ["Own rule", job.rule && h("code", {}, rule.map((pair) => pair.join("=")).join(" "))],
      ["History", events.map(([noun, count]) => counted(count, noun)).join(", ")],
    ]));
}

/** @param {Job} job */
function top(job) {
  const list = tubeLink(job.tube, { state: job.state });
  // A deleted job has no page to stay on.
  const afterwards = { retry: () => {}, delete: () => location.replace(list) };
  return heading(
    [h("a", { href: list }, job.tube), " / "],
    [h("h1", {}, `Job ${job.id}`), badge(capitalized(job.state), job.state)],
    actionsFor(job.state).filter((action) => action === "delete" || !job.body_lost).map((action) =>
      actionButton(action, "", () => actOnJob(action, job, afterwards[action]))));
}

/**
 * @param {string} id
 * @returns {Page}
 */
export function jobPage(id) {
  const element = h("div.stack");
  /** @type {import("./bytes.js").View | null} */
  let body = null;
  let createdAt = "";
  let error = { at: "", text: "" };

  /** @type {Page["update"]} */
  async function update(server) {
    /** @type {Job | null} */
    const job = await find(`jobs/${id}`);
    if (!job) {
      render(element, heading([], [h("h1", {}, `Job ${id}`)], []),
        h("section.card", {}, empty("There is no such job",
          h("p", {}, "A job is gone once it is finished or deleted."))));
      return;
    }
    // After a restart without a binlog, the id may belong to another job.
    if (job.body_lost) {
      body = null;
    } else if (!body || job.created_at !== createdAt) {
      const start = await fetchBytes(`jobs/${id}/body`, { limit: MAX_SHOWN_BYTES });
      body = viewOf(new Uint8Array(await start.arrayBuffer()), start.size < job.bytes);
      createdAt = job.created_at;
    }
    if (job.failure && job.failure.at !== error.at) {
      error = { at: job.failure.at, text: await (await fetchBytes(`jobs/${id}/error`)).text() };
    }
    render(element, top(job), h("div.split", {},
      h("div.stack", {},
        job.failure && failureCard(job.failure, error.text, server), body && bodyCard(job, body)),
      factsCard(job, server)));
  }

  return { title: `Job ${id}`, element, update };
}
