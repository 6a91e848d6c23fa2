// The list of schedules, and the page of one.

import { link, scheduleLink, tubeLink } from "./address.js";
import { find, nullIfMissing, read, readBytes, schedulePath } from "./api.js";
import { viewOf } from "./bytes.js";
import { refusalInWords } from "./complaints.js";
import { h, render } from "./dom.js";
import { number, size, timeAsTyped } from "./format.js";
import { cursorOf, pager, pagerFooter } from "./pager.js";
import { badge, callout, empty, facts, figures, heading, jobAnchor, when } from "./parts.js";
import { covers } from "./rights.js";
import { scheduleButtons } from "./schedule_actions.js";
import { addSchedule, optionsAsTyped } from "./schedule_form.js";
import { table } from "./table.js";

const PAGE_SIZE = 50;

/** @type {import("./table.js").Column[]} */
const COLUMNS = [
  { title: "Schedule", look: "name" },
  { title: "When", look: "times" },
  { title: "Tube", look: "clipped" },
  { title: "Last time" },
  { title: "Next time" },
  { title: "Actions", look: "buttons.change" },
];

/** @type {Record<NonNullable<Schedule["last_result"]>, string>} */
const RESULTS = {
  put: "Put",
  overlap: "Skipped: job unfinished",
  missed: "Skipped: missed",
  duplicate: "Skipped: key taken",
  refused: "Refused",
};

const isRefused = (/** @type {Schedule} */ schedule) => schedule.last_result === "refused";

/** @param {Schedule} schedule */
function badges(schedule) {
  return [
    isRefused(schedule) && badge("Refused", "danger"),
    schedule.paused && badge("Paused", "warning"),
    schedule.from === "config" && badge("Config file", ""),
  ];
}

/** @param {Schedule} schedule */
function timesInWords({ cron, tz, every_ms: every }) {
  return every ? `Every ${timeAsTyped(every / 1000)}`
    : h("span", {}, h("code", {}, cron), h("small.below", {}, tz));
}

/**
 * @param {Schedule} schedule
 * @param {Server} server
 */
function lastTime({ last_at: at, last_result: result, last_job: id }, server) {
  if (!at) {
    return h("span.muted", {}, "None yet");
  }
  return h("span", {}, when(at, server), result && h("small.below", {}, RESULTS[result],
    ...(result === "put" && id ? [" ", jobAnchor({ id })] : [])));
}

/**
 * @param {Schedule} schedule
 * @param {Server} server
 */
function row(schedule, server) {
  const { name, tube, paused, refusal, next_at: next } = schedule;
  return {
    key: name,
    flag: isRefused(schedule) ? "danger" : paused ? "warning" : "",
    cells: [
      [h("a", { href: scheduleLink(name) }, name), ...badges(schedule),
        isRefused(schedule) && h("span.cause", {}, `No job: ${refusalInWords(refusal || "")}`)],
      [timesInWords(schedule)],
      [h("a", { href: tubeLink(tube), title: tube }, tube)],
      [lastTime(schedule, server)],
      [next ? when(next, server) : h("span.muted", {}, "–")],
      [h("div.actions", {}, ...scheduleButtons(schedule, "small"))],
    ],
  };
}

/** @returns {Page} */
export function schedulesPage() {
  const element = h("div.stack");

  /** @type {Page["update"]} */
  async function update({ server, query, signal }) {
    const after = cursorOf(query);
    /** @type {{schedules: Schedule[], next: string | null}} */
    const { schedules, next } = await read("schedules", { after, limit: PAGE_SIZE }, signal);
    render(element,
      heading([], [h("h1", {}, "Schedules")],
        [h("button.change.primary", { onclick: addSchedule }, "Add a schedule")]),
      h("section.card", {},
        h("header.bar", {}, h("span.muted", {}, "A schedule puts a job at each of its times."),
          pager(query, next)),
        schedules.length > 0 ? table(COLUMNS, schedules.map((each) => row(each, server)))
          : empty(`No ${after ? "more " : ""}schedules`, h("p", {}, "One can run by a cron ",
            "expression such as ", h("code", {}, "30 2 * * mon-fri"), ", or at an interval.")),
        schedules.length > 0 && pagerFooter(query, next)));
  }

  return { title: "Schedules", element, update };
}

/**
 * @param {Schedule} schedule
 * @param {Server} server
 */
function nextTimesCard({ paused, tz, next_times: times = [] }, server) {
  const rows = times.map(({ at, local }) =>
    ({ key: at, cells: [[local.replace("T", " ").replace(/(Z|[+-][\d:]+)$/, " $1")],
      [when(at, server)]] }));
  return h("section.card", { "data-key": "next" },
    h("header.bar", {}, h("h2", {}, "Next times"),
      paused && h("span.muted", {}, "None while it is paused")),
    rows.length > 0 &&
      table([{ title: `In ${tz || "UTC"}` }, { title: "From now", look: "number" }], rows));
}

/** @param {Uint8Array} body */
function bodyCard(body) {
  const { kind, text, shown } = viewOf(body, false);
  return h("section.card", { "data-key": "body" },
    h("header.bar", {}, h("div.actions", {},
      h("h2", {}, "Body"), h("span.muted", {}, `${kind}, ${size(body.length)}`))),
    text && h(kind === "Binary" ? "pre.hex" : "pre", { id: "body", tabindex: 0 }, text),
    shown < body.length && h("footer.bar.muted", {}, `This is its first ${size(shown)}.`));
}

/**
 * @param {Schedule} schedule
 * @param {Server} server
 */
function detailsCard(schedule, server) {
  const { tube, last_job: id, refusal, missed, overlap } = schedule;
  const words = Object.entries(optionsAsTyped(schedule))
    .map(([name, text]) => `${name.replace(/_/g, "-")}=${text}`);
  return h("section.card", {},
    h("header.bar", {}, h("h2", {}, "Details")),
    facts([
      ["When", timesInWords(schedule)],
      ["Tube", h("a", { href: tubeLink(tube) }, tube)],
      ["Last time", lastTime(schedule, server)],
      ["Last job", id !== null && jobAnchor({ id })],
      ["Last refusal", refusal && !isRefused(schedule) && `Because ${refusalInWords(refusal)}`],
      ["Missed times", missed === "skip" ? "Give no job" : "Give one job"],
      ["Overlap", overlap ? "Allowed" : "A time is skipped while its last job is unfinished"],
      ["Job's options", words.length > 0 && h("code", {}, words.join(" "))],
    ]));
}

/**
 * @param {string} name
 * @returns {Page}
 */
export function schedulePage(name) {
  const element = h("div.stack");
  const trail = () => [h("a", { href: link("schedules") }, "Schedules")];

  /** @type {Page["update"]} */
  async function update({ server, signal }) {
    /** @type {Schedule | null} */
    const schedule = await find(schedulePath(name), {}, signal);
    const body = schedule &&
      await readBytes(`${schedulePath(name)}/body`, {}, signal).catch(nullIfMissing);
    if (!schedule || !body) {
      render(element, heading(trail(), [h("h1", {}, name)], []),
        h("section.card", {}, empty("There is no such schedule", !covers("*") &&
          h("p", {}, "Or it is for a tube that your access rule does not have."))));
      return;
    }
    const { runs, skipped, refused, refusal } = schedule;
    render(element,
      heading(trail(), [h("h1", {}, name), ...badges(schedule)],
        scheduleButtons(schedule, "", () => location.replace(link("schedules")))),
      isRefused(schedule) && callout("danger", "Its last put was refused",
        `That time gave no job, because ${refusalInWords(refusal || "")}. It is not tried again.`),
      figures([
        { label: "Jobs put", value: number(runs) },
        { label: "Times skipped", value: number(skipped) },
        { label: "Puts refused", value: number(refused), tone: refused > 0 ? "buried" : "" },
      ]),
      h("div.split", {}, h("div.stack", {}, nextTimesCard(schedule, server), bodyCard(body)),
        detailsCard(schedule, server)));
  }

  return { title: name, element, update };
}
