// Numbers, times and states in words.

/** @type {State[]} */
export const STATES = ["ready", "reserved", "delayed", "buried"];

/**
 * The command's word for a state: the API's "buried" is "failed".
 * @param {string} state
 */
export function stateWord(state) {
  return state === "buried" ? "failed" : state;
}

/** @type {Record<Cause, string>} */
export const CAUSES = {
  failed: "Its worker reported a failure",
  released: "Its worker released it",
  timeout: "It ran out of time",
  disconnect: "Its worker disconnected",
  buried: "Its worker buried it",
  expired: "It expired, or a job that it waited for did",
  flushed: "A job that it waited for was flushed",
  discarded: "A job that it waited for failed, and was discarded",
};

/** @type {Record<Outcome, {word: string, tone: string, meaning: string}>} */
export const OUTCOMES = {
  done: { word: "Done", tone: "ready", meaning: "Its worker finished it" },
  failed: { word: "Failed", tone: "buried", meaning: "It failed, and was deleted" },
  retried: { word: "Retried", tone: "delayed", meaning: "It failed, and its worker put it again" },
  deleted: { word: "Deleted", tone: "", meaning: "It was deleted, but not by its worker" },
  flushed: { word: "Flushed", tone: "", meaning: "It was deleted along with others" },
  expired: { word: "Expired", tone: "delayed", meaning: "Its time to live ended" },
  discarded: {
    word: "Discarded", tone: "buried", meaning: "It failed, and its tube kept it no longer" },
};

/** @param {number} value */
export function number(value) {
  return value.toLocaleString("en", { maximumFractionDigits: value < 100 ? 1 : 0 });
}

/**
 * @param {number} amount
 * @param {string} noun
 */
export function counted(amount, noun) {
  return `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;
}

/** @param {string} text */
export function capitalized(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  return `${number(bytes / 1024 ** power)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/**
 * Its two largest units, as in "3h 20m".
 * @param {number} ms
 */
export function duration(ms) {
  if (ms < 1000) {
    return `${Math.max(Math.round(ms), 0)}ms`;
  }
  const seconds = Math.floor(ms / 1000);
  const amounts = [seconds / 86400, (seconds / 3600) % 24, (seconds / 60) % 60, seconds % 60];
  const parts = amounts.map((amount, unit) =>
    (amount >= 1 ? Math.floor(amount) + "dhms"[unit] : ""));
  const first = parts.findIndex(Boolean);
  return parts.slice(first, first + 2).join(" ").trim();
}

const TIME_UNITS = Object.entries({ d: 86400, h: 3600, m: 60 });

/**
 * Exact, and as the server takes it, as in "90m".
 * @param {number} seconds
 */
export function timeAsTyped(seconds) {
  const [unit, length] = TIME_UNITS.find(([, each]) => seconds % each === 0) || ["s", 1];
  return `${seconds / length}${unit}`;
}

/**
 * By the server's clock, since the browser's may differ.
 * @param {string} date
 * @param {Server} server
 */
export function relative(date, server) {
  const ahead = Date.parse(date) - Date.parse(server.time);
  if (Math.abs(ahead) < 1000) {
    return "now";
  }
  return ahead > 0 ? `in ${duration(ahead)}` : `${duration(-ahead)} ago`;
}

/**
 * @param {Cause} cause
 * @param {AnyJob} job
 */
export function causeInWords(cause, job) {
  const isOwn = job.state === "finished" ? job.outcome === "expired" : job.wait_for === null;
  return cause === "expired" && isOwn ? "It expired" : CAUSES[cause];
}

/** @param {AnyJob} job */
export function attempts(job) {
  const most = job.state === "finished" ? 0 : job.max_attempts;
  return number(job.attempts) + (most > 0 ? ` of ${number(most)}` : "");
}

/**
 * Both kinds: those that wait in their tube, and those that failed and were then deleted.
 * @param {Server | Tube} subject
 */
export function failedJobs({ jobs, history_failures: deleted }) {
  return jobs.buried + (deleted || 0);
}
