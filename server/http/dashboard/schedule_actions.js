// The buttons that run, pause, resume, edit and remove a schedule.

import { schedulePath, send } from "./api.js";
import { ask, perform } from "./dialogs.js";
import { h } from "./dom.js";
import { reportOfPut } from "./put_job.js";
import { editSchedule } from "./schedule_form.js";

/** @param {Schedule} schedule */
function run({ name, tube }) {
  const content = [h("p.muted", {}, `This puts its job into ${tube} now, also if it is paused or ` +
    "its last job is unfinished. Its times stay as they are.")];
  ask({ title: `Run ${name} now?`, content, verb: "Run" },
    async () => reportOfPut(await send("POST", `${schedulePath(name)}/run`)));
}

/** @param {Schedule} schedule */
function pause({ name }) {
  const content = [h("p.muted", {}, "The times that come during the pause give no job.")];
  ask({ title: `Pause ${name}?`, content, verb: "Pause" }, async () => {
    await send("POST", `${schedulePath(name)}/pause`);
    return `Paused ${name}.`;
  });
}

/** @param {Schedule} schedule */
function resume({ name }) {
  perform(`Resume ${name}`, async () => {
    await send("POST", `${schedulePath(name)}/resume`);
    return `Resumed ${name}.`;
  });
}

/**
 * @param {Schedule} schedule
 * @param {() => void} afterwards is not called if the reader has left meanwhile
 */
function remove({ name, from }, afterwards) {
  const content = [h("p.muted", {}, "The jobs that it has put stay.", from === "config" &&
    " It is from the config file. Remove it there too, or the file will bring it back.")];
  ask({ title: `Remove the schedule ${name}?`, content, verb: "Remove", danger: true },
    async (_, { signal }) => {
      await send("DELETE", schedulePath(name));
      if (!signal.aborted) {
        afterwards();
      }
      return `Removed ${name}.`;
    });
}

/** @param {Schedule} schedule */
export function scheduleButtons(schedule, classes = "", afterRemoval = () => {}) {
  const button = (/** @type {string} */ verb, /** @type {() => void} */ onclick, tone = "") =>
    h(`button.change.${tone}.${classes}`, { onclick, "aria-label": `${verb} ${schedule.name}` },
      verb);
  return [
    button("Run", () => run(schedule)),
    schedule.paused ? button("Resume", () => resume(schedule))
      : button("Pause", () => pause(schedule)),
    button("Edit", () => editSchedule(schedule.name)),
    button("Remove", () => remove(schedule, afterRemoval), "danger"),
  ];
}
