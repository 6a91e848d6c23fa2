// Repairs one job, or those that are ticked.

import { Refusal, isRefusal, read } from "./api.js";
import { sentenceOf } from "./complaints.js";
import { ask } from "./dialogs.js";
import { h } from "./dom.js";
import { counted, number } from "./format.js";
import { reportOf } from "./repair_report.js";
import { RERUN, questionFor, trimmed } from "./repairs.js";

/** @typedef {import("./repairs.js").Repair} Repair */

/**
 * Finished jobs and connections have no mark, and after a restart their ids may be those of others.
 * @param {Server} seen the server as it was when they were shown
 * @param {AbortSignal} signal
 */
export async function refuseAfterRestart(seen, signal) {
  if ((await read("server", {}, signal)).instance !== seen.instance) {
    throw new Refusal({ code: "unknown_mark", message: "" });
  }
}

/**
 * @param {Repair} repair
 * @param {AnyJob} job
 * @param {Server} server
 * @param {() => void} afterwards is not called if the reader has left meanwhile
 */
export function repairJob(repair, job, server, afterwards = () => {}) {
  const subject = `job ${job.id}`;
  const repeat = job.state === "finished" && job.rerun_as !== null &&
    h("p", {}, `It has been run again before, as job ${job.rerun_as}.`);
  ask(questionFor(repair, subject, repeat), async (typed, { signal }) => {
    const values = trimmed(typed);
    if (repair !== RERUN) {
      await repair.one(job, values);
      if (!signal.aborted) {
        afterwards();
      }
      return repair.done(subject, values);
    }
    await refuseAfterRestart(server, signal);
    const { id, created } = await repair.one(job, values);
    return created ? `Put ${subject} again, as job ${id}.`
      : { text: `Nothing was put: job ${id} has its key.`, details: [] };
  });
}

/**
 * Counts what becomes of the job in `sweep`, and throws only what should stop the rest.
 * @param {Repair} repair
 * @param {AnyJob} job
 * @param {import("./repairs.js").Values} values
 * @param {Required<Omit<Sweep, "stopped" | "no_body">>} sweep
 */
async function repairOneOfMany(repair, job, values, sweep) {
  let isKeyTaken;
  try {
    const answer = await repair.one(job, values);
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
    if (repair === RERUN) {
      await refuseAfterRestart(server, signal);
    }
    for (const [index, job] of jobs.entries()) {
      if (signal.aborted) {
        return report(`Stopped, with ${counted(jobs.length - index, "job")} left untouched.`);
      }
      say(`Job ${number(index + 1)} of ${number(jobs.length)}…`);
      try {
        await repairOneOfMany(repair, job, values, sweep);
      } catch (error) {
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
