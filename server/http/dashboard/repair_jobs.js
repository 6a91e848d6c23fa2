// Repairs one job, or those that are ticked.

import { Abandoned, Refusal, isRefusal, jobPath, read } from "./api.js";
import { sentenceOf } from "./complaints.js";
import { ask } from "./dialogs.js";
import { h } from "./dom.js";
import { counted, number } from "./format.js";
import { reportOf } from "./repair_report.js";
import { RERUN, RETRY, isUnheld, questionFor, trimmed } from "./repairs.js";

/** @typedef {import("./repairs.js").Repair} Repair */

/**
 * For what has no mark. After a restart, its id may be that of another job or connection.
 * @param {Server} seen the server as it was when they were shown
 * @param {AbortSignal} signal
 */
export async function refuseAfterRestart(seen, signal) {
  if ((await read("server", {}, signal)).instance !== seen.instance) {
    throw new Refusal({ code: "unknown_mark", message: "" });
  }
}

/**
 * No mark guards a held or a finished job, so it is read again first. Otherwise a job could be
 * taken from the healthy worker that has it by now, or be run again by two people.
 * @param {AnyJob} seen
 * @param {Server} server as it was when the job was shown
 * @param {AbortSignal} signal
 */
async function refuseIfMovedOn(seen, server, signal) {
  const standing = (/** @type {AnyJob} */ job) =>
    `${job.state} ${job.reserves} ${job.state === "finished" ? job.rerun_as : job.kicks}`;
  if (!isUnheld(seen)) {
    await refuseAfterRestart(server, signal);
    if (standing(await read(jobPath(seen), {}, signal)) !== standing(seen)) {
      throw new Refusal({ code: "wrong_state", message: "" });
    }
  }
}

/**
 * What the repair does to this job beyond what its note says.
 * @param {Repair} repair
 * @param {AnyJob} job
 * @param {Server} server
 */
function warnings(repair, job, server) {
  if (job.state === "finished") {
    return [job.rerun_as !== null && `It has been run again before, as job ${job.rerun_as}.`];
  }
  const revives = repair === RETRY && job.state === "buried";
  return [
    revives && job.expires_at !== null && job.expires_at <= server.time &&
      "Its time to live is over. After a retry it has no limit.",
    revives && job.wait_for !== null && job.reserves === 0 &&
      `It will not wait for the group ${job.wait_for}.`,
    repair.danger === true && job.group !== null &&
      `It then counts as done in the group ${job.group}, so jobs that wait for it may start.`,
  ];
}

/**
 * @param {Repair} repair
 * @param {AnyJob} job
 * @param {Server} server
 * @param {() => void} afterwards is not called if the reader has left meanwhile
 */
export function repairJob(repair, job, server, afterwards = () => {}) {
  const subject = `job ${job.id}`;
  const details = warnings(repair, job, server).map((text) => text && h("p", {}, text));
  ask(questionFor(repair, subject, ...details), async (typed, { signal }) => {
    const values = trimmed(typed);
    await refuseIfMovedOn(job, server, signal);
    const put = await repair.one(job, values);
    if (!signal.aborted) {
      afterwards();
    }
    if (repair !== RERUN) {
      return repair.done(subject, values);
    }
    return put.created ? `Put ${subject} again, as job ${put.id}.`
      : { text: `Nothing was put: job ${put.id} has its key.`, details: [] };
  });
}

/**
 * Counts what becomes of the job in `sweep`, and throws only what should stop the rest.
 * @param {AnyJob} job
 * @param {() => Promise<{created: boolean} | null>} change
 * @param {Required<Omit<Sweep, "stopped" | "no_body">>} sweep
 */
async function tally(job, change, sweep) {
  let isKeyTaken;
  try {
    const answer = await change();
    isKeyTaken = answer && !answer.created;
    sweep.count += isKeyTaken ? 0 : 1;
  } catch (error) {
    isKeyTaken = isRefusal(error, "key_taken");
    if (!isKeyTaken && !isRefusal(error, "not_found", "wrong_state")) {
      throw error;
    }
  }
  if (isKeyTaken) {
    sweep.key_taken += 1;
    sweep.jobs.push({ id: job.id, key: job.key || "" });
  }
}

/**
 * One request for each job, so that Stop spares those that have not had their turn.
 * @param {Repair} repair
 * @param {AnyJob[]} jobs
 * @param {Server} server
 * @param {(job: AnyJob) => void} untick
 */
export function repairSelection(repair, jobs, server, untick) {
  const question = { ...questionFor(repair, counted(jobs.length, "job")), inSteps: true };
  ask(question, async (typed, { signal, say }) => {
    const values = trimmed(typed);
    const sweep = { count: 0, key_taken: 0, jobs: [] };
    const report = (interruption = "") =>
      reportOf(repair, values, sweep, jobs.length, interruption);
    for (const [index, job] of jobs.entries()) {
      const stopped = `Stopped, with ${counted(jobs.length - index, "job")} left untouched.`;
      if (signal.aborted) {
        return report(stopped);
      }
      say(`Job ${number(index + 1)} of ${number(jobs.length)}…`);
      try {
        await tally(job,
          () => refuseIfMovedOn(job, server, signal).then(() => repair.one(job, values)), sweep);
      } catch (error) {
        if (error instanceof Abandoned) {
          return report(stopped);
        }
        if (index === 0) {
          throw error;
        }
        return report(`It stopped at job ${job.id}. ${sentenceOf(error)}`);
      }
      untick(job);
    }
    return report();
  });
}
