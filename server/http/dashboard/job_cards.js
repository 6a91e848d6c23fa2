// The cards of a job's page, for a live job and for a finished one.

import { linkIfAllowed } from "./address.js";
import { jobPath, readBytes } from "./api.js";
import { h } from "./dom.js";
import { editBody } from "./edit_body.js";
import { firstLine, withoutEscapes } from "./error_text.js";
import { OUTCOMES, attempts, causeInWords, counted, duration, size } from "./format.js";
import { laneName } from "./lanes.js";
import { anchor, badge, facts, groupAnchor, jobAnchor, when } from "./parts.js";
import { table } from "./table.js";
import { toast, toastFailure } from "./toasts.js";

/** A browser may read the address only after the click has returned. */
const DOWNLOAD_KEPT_MS = 60000;

/** @type {Record<Attempt["ending"], [string, string]>} A word and a tone. */
const ENDINGS = {
  running: ["Running", "reserved"],
  done: ["Done", "ready"],
  failed: ["Failed", "buried"],
  retried: ["Failed, and put again", "delayed"],
  released: ["Released", "delayed"],
  timeout: ["Timed out", "buried"],
  disconnect: ["Disconnected", "buried"],
  buried: ["Buried", "buried"],
  taken: ["Taken by force", ""],
  interrupted: ["Interrupted", ""],
};

/**
 * A plain link could not carry the token.
 * @param {AnyJob} job
 * @param {"body" | "error"} part
 */
function downloadButton(job, part) {
  const name = `job-${job.id}.${part}`;
  const onclick = () => readBytes(`${jobPath(job)}/${part}`, {}).then((bytes) => {
    const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
    h("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_KEPT_MS);
    toast(`Downloaded ${name}.`);
  }, (error) => toastFailure(`Download ${name}`, error));
  return h("button.small", { onclick, "aria-label": `Download the ${part}`, "data-key": part },
    "Download");
}

/**
 * @param {AnyJob} job
 * @param {import("./bytes.js").View | null} body null if it is lost
 */
export function bodyCard(job, body) {
  const lost = job.state === "finished" ? "The history has not kept it" : "Lost";
  const isEditable = job.state !== "finished" && job.state !== "reserved";
  return h("section.card", { "data-key": "body" },
    h("header.bar", {},
      h("div.actions", {}, h("h2", {}, "Body"),
        h("span.muted", {}, body ? `${body.kind}, ${size(job.bytes)}` : lost)),
      h("div.actions", {},
        isEditable && h("button.small.change", { onclick: () => editBody(job) }, "Edit"),
        body && downloadButton(job, "body"))),
    body && body.text &&
      h(body.kind === "Binary" ? "pre.hex" : "pre", { id: "body", tabindex: 0 }, body.text),
    body && body.shown < job.bytes &&
      h("footer.bar.muted", {}, `This is its first ${size(body.shown)}.`));
}

/**
 * The text of an earlier attempt has a card of its own, so that it is not read as the cause.
 * @param {AnyJob} job
 * @param {string} error
 * @param {Server} server
 */
export function failureCards(job, error, server) {
  const { failure } = job;
  const text = error && h("pre", { id: "error", tabindex: 0 }, withoutEscapes(error));
  const succeeded = job.state === "finished" && job.outcome === "done";
  const isOld = succeeded || Boolean(failure && failure.error_is_old);
  const title = failure ? causeInWords(failure.cause, job) : "Its worker has reported an error";
  return [
    !succeeded && (failure || text) && h("section.card.buried", { "data-key": "failure" },
      h("header.bar", {}, h("h2", {}, title), h("div.actions", {},
        failure && h("span.muted", {}, when(failure.at, server)),
        text && !isOld && downloadButton(job, "error"))),
      !isOld && text),
    isOld && text && h("section.card", { "data-key": "earlier" },
      h("header.bar", {}, h("h2", {}, "Error of an earlier attempt"), downloadButton(job, "error")),
      text),
  ];
}

/** @param {string} error */
function attemptError(error) {
  const [line, whole] = [firstLine(error), withoutEscapes(error).trim()];
  return line === whole ? h("span.cause", {}, line)
    : h("details", {}, h("summary.cause", {}, line), h("pre", {}, whole.slice(line.length + 1)));
}

/**
 * @param {AnyJob} job
 * @param {Server} server
 */
export function attemptsCard({ last_attempts: last = [] }, server) {
  const rows = [...last].reverse().map(({ ending, error, ...attempt }) => ({
    key: `${attempt.number} ${attempt.started_at}`,
    cells: [
      [`${attempt.number}`],
      [badge(...ENDINGS[ending]), error && attemptError(error)],
      [attempt.worker ? h("code", {}, attempt.worker) : "–"],
      [when(attempt.started_at, server)],
      [duration(attempt.length_ms)],
    ],
  }));
  return rows.length > 0 && h("section.card", { "data-key": "attempts" },
    h("header.bar", {}, h("h2", {}, "Last attempts"), h("span.muted", {}, "Newest first")),
    table([{ title: "No." }, { title: "Ending", look: "story" }, { title: "Worker" },
      { title: "Started", look: "number" }, { title: "Took", look: "number" }], rows));
}

/**
 * @param {Job} job one that waits for a group, and perhaps for its delay too
 * @param {Server} server
 */
function afterGroup({ due_at: due }, server) {
  return h("span", {}, "When the group that it waits for is done",
    ...(due && due > server.time ? [", and ", when(due, server), " at the earliest"] : []));
}

/**
 * @param {Job} job
 * @param {Server} server
 * @returns {[string, Child][]}
 */
function liveFacts(job, server) {
  const due = job.due_at && when(job.due_at, server);
  const next = {
    ready: "When a worker takes it",
    reserved: null,
    delayed: job.waiting ? afterGroup(job, server) : due,
    buried: "When retried",
  };
  const isOver = job.expires_at !== null && job.expires_at <= server.time;
  const events = Object.entries({
    reservation: job.reserves,
    timeout: job.timeouts,
    release: job.releases,
    burial: job.buries,
    kick: job.kicks,
  }).filter(([, count]) => count > 0);
  return [
    ["Runs next", job.body_lost ? "Never: its body is lost" : next[job.state]],
    ["Held by", job.worker && anchor(linkIfAllowed("workers"), h("code", {}, job.worker))],
    ["Times out", job.state === "reserved" && due],
    [isOver ? "Expired" : "Expires", job.expires_at && when(job.expires_at, server)],
    ["In group", job.group && groupAnchor(job.group)],
    [job.waiting ? "Waits for" : "Waited for", job.wait_for && groupAnchor(job.wait_for)],
    ["So far", events.map(([noun, count]) => counted(count, noun)).join(", ")],
  ];
}

/**
 * @param {Finished} job
 * @param {Server} server
 * @returns {[string, Child][]}
 */
function finishedFacts(job, server) {
  return [
    ["Outcome", OUTCOMES[job.outcome].meaning],
    ["Finished", when(job.finished_at, server)],
    ["Run again as", job.rerun_as !== null && jobAnchor({ id: job.rerun_as })],
    ["Last worker", job.worker && h("code", {}, job.worker)],
  ];
}

/**
 * @param {AnyJob} job
 * @param {Server} server
 */
export function factsCard(job, server) {
  const rule = Object.entries(job.rule || {}).filter(([, value]) => value !== null)
    .map(([name, value]) => `${name.replace(/_/g, "-")}=${value}`);
  return h("section.card", {},
    h("header.bar", {}, h("h2", {}, "Details")),
    facts([
      ...(job.state === "finished" ? finishedFacts(job, server) : liveFacts(job, server)),
      ["Attempts", attempts(job)],
      ["Put", when(job.created_at, server)],
      ["Lane", job.lane && laneName(job.lane)],
      ["Priority", `${job.pri}`],
      ["Time to run", duration(job.ttr_ms)],
      ["Key", job.key && h("code", {}, job.key)],
      ["Own rule", rule.length > 0 && h("code", {}, rule.join(" "))],
    ]));
}
