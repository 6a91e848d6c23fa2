// The live charts. The server keeps no history, so they show what this tab has seen.

import { h, render } from "./dom.js";
import { STATES, capitalized, number } from "./format.js";

const LONGEST_MS = 600000;
const SHORTEST_MS = 60000;
/** Closer samples make a noisy rate. Between farther ones, the line breaks. */
const MIN_STEP_MS = 900;
const MAX_STEP_MS = 15000;

/** @type {Server[]} */
let history = [];

/** @param {Server} server */
export function record(server) {
  const last = history[history.length - 1];
  if (last && server.uptime_ms < last.uptime_ms) {
    history = [server]; // It has restarted, and its totals with it.
  } else if (!last || server.uptime_ms - last.uptime_ms >= MIN_STEP_MS) {
    history = [...history.filter((old) => server.uptime_ms - old.uptime_ms <= LONGEST_MS), server];
  }
}

/** @typedef {{label: string, tone: State, value: (now: Server, before?: Server) => number}} Line */

/**
 * @param {string} label
 * @param {State} tone
 * @param {keyof Totals} total
 * @returns {Line}
 */
function rate(label, tone, total) {
  const value = (/** @type {Server} */ now, /** @type {Server | undefined} */ before) => before
    ? (1000 * (now.totals[total] - before.totals[total])) / (now.uptime_ms - before.uptime_ms)
    : NaN;
  return { label, tone, value };
}

export const THROUGHPUT = [
  rate("Put", "reserved", "puts"),
  rate("Deleted", "ready", "deletes"),
  rate("Failed", "buried", "failures"),
];

/** @type {Line[]} */
export const BACKLOG = STATES.map((state) =>
  ({ label: capitalized(state), tone: state, value: (now) => now.jobs[state] }));

/** @param {string} name */
function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @param {number} ms before now, so not above zero */
function ago(ms) {
  const seconds = Math.round(-ms / 1000);
  const rest = `${seconds % 60}`.padStart(2, "0");
  return seconds === 0 ? "now" : `-${Math.floor(seconds / 60)}:${rest}`;
}

/** @param {HTMLElement} canvas */
function lineChart(canvas) {
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  const title = (/** @type {{parsed: {x: number}}[]} */ items) => ago(items[0].parsed.x);
  return new Chart(canvas, {
    type: "line",
    data: { datasets: [] },
    options: {
      animation: false,
      maintainAspectRatio: false,
      locale: "en",
      spanGaps: MAX_STEP_MS,
      interaction: { mode: "index", intersect: false },
      elements: {
        point: { radius: 0 },
        line: { borderWidth: 2, cubicInterpolationMode: "monotone" },
      },
      plugins: { legend: { display: false }, tooltip: { callbacks: { title } } },
      scales: {
        x: { type: "linear", max: 0, grid: { display: false }, ticks: { count: 5, callback: ago } },
        y: {
          min: 0,
          suggestedMax: 4,
          grid: { drawBorder: false },
          ticks: { maxTicksLimit: 5, precision: 0 },
        },
      },
    },
  });
}

/**
 * @param {string} title
 * @param {Line[]} lines
 */
export function liveChart(title, lines) {
  const legend = h("div.legend");
  const canvas = h("canvas", { role: "img", "aria-label": `${title}, over time` });
  const element = h("section.card", {},
    h("header.bar", {}, h("h2", {}, title), legend), h("div.chart", {}, canvas));
  /** @type {Chart | null} */
  let chart = null;

  function draw() {
    chart = chart || lineChart(canvas);
    const end = history[history.length - 1].uptime_ms;
    const series = lines.map((line) => history.map((sample, index) =>
      ({ x: sample.uptime_ms - end, y: line.value(sample, history[index - 1]) })));
    chart.data.datasets = lines.map(({ label, tone }, index) => ({
      label, data: series[index], borderColor: colour(tone), backgroundColor: colour(tone) }));
    const { x, y } = chart.options.scales;
    x.min = -SHORTEST_MS * Math.max(Math.ceil((end - history[0].uptime_ms) / SHORTEST_MS), 1);
    x.ticks.color = y.ticks.color = colour("muted");
    x.grid.borderColor = y.grid.color = colour("line");
    chart.update();

    render(legend, ...lines.map(({ label, tone }, index) => {
      const latest = series[index][history.length - 1].y;
      return h(`span.${tone}`, {}, `${label} `, h("b", {}, isNaN(latest) ? "–" : number(latest)));
    }));
  }

  return { element, draw, close: () => chart && chart.destroy() };
}
