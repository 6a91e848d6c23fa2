// The charts of rates and backlog, from the samples that the server keeps.

import { linkWith } from "./address.js";
import { find } from "./api.js";
import { cache } from "./cache.js";
import { h, render, slot } from "./dom.js";
import { STATES, capitalized, number } from "./format.js";
import { tabs } from "./parts.js";

const MINUTE_MS = 60000;
/** The server takes a sample no more often than this. */
const SAMPLE_MS = 5000;
/** The distances at which the time axis may be labelled, and how many labels fit on a phone. */
const TICK_MINUTES = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360];
const MOST_TICKS = 5;

/** By their word in the address. `from` is the API's span. */
const SPANS = [
  { word: "10m", title: "10 minutes", from: "hour", ms: 10 * MINUTE_MS },
  { word: "hour", title: "Hour", from: "hour", ms: 60 * MINUTE_MS },
  { word: "day", title: "Day", from: "day", ms: 1440 * MINUTE_MS },
];

/** @typedef {{label: string, tone: State, series: Series}} Line */

/** @type {Line[]} */
const RATES = [
  { label: "Put", tone: "reserved", series: "puts" },
  { label: "Deleted", tone: "ready", series: "deletes" },
  { label: "Failed", tone: "buried", series: "failures" },
];

/** @type {Line[]} */
const BACKLOG = STATES.map((state) => ({
  // The failed jobs that are in the history are no backlog.
  label: state === "buried" ? "Failed, in tube" : capitalized(state),
  tone: state,
  series: state,
}));

/** @param {string} name */
function colour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @param {number} time */
function clock(time) {
  return new Date(time).toTimeString().slice(0, 5);
}

/**
 * Puts the labels at round times of the reader's clock.
 * @param {{min: number, max: number, ticks: {value: number}[]}} axis
 */
function placeTicks(axis) {
  const steps = TICK_MINUTES.map((minutes) => minutes * MINUTE_MS);
  const step = steps.find((each) => (axis.max - axis.min) / each <= MOST_TICKS) ||
    Math.max(...steps);
  const zone = new Date(axis.max).getTimezoneOffset() * MINUTE_MS;
  axis.ticks = [];
  for (let at = Math.ceil((axis.min - zone) / step) * step + zone; at <= axis.max; at += step) {
    axis.ticks.push({ value: at });
  }
}

/** @param {HTMLElement} canvas */
function lineChart(canvas) {
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  const title = (/** @type {{parsed: {x: number}}[]} */ items) =>
    new Date(items[0].parsed.x).toLocaleString();
  return new Chart(canvas, {
    type: "line",
    data: { datasets: [] },
    options: {
      animation: false,
      maintainAspectRatio: false,
      locale: "en",
      interaction: { mode: "index", intersect: false },
      elements: { point: { radius: 0 }, line: { borderWidth: 1.5, borderJoinStyle: "round" } },
      plugins: { legend: { display: false }, tooltip: { callbacks: { title } } },
      scales: {
        x: {
          type: "linear",
          grid: { display: false },
          afterBuildTicks: placeTicks,
          ticks: { callback: clock, maxRotation: 0 },
        },
        y: { min: 0, suggestedMax: 1, grid: { drawBorder: false }, ticks: { maxTicksLimit: 5 } },
      },
    },
  });
}

/**
 * @param {string} title
 * @param {Line[]} lines
 * @param {boolean} perSecond whether a sample is a count during its step, and not a level
 */
function chartCard(title, lines, perSecond) {
  const legend = h("div.legend");
  const canvas = h("canvas", { role: "img", "aria-label": `${title}, over time` });
  const element = h("section.card", {},
    h("header.bar", {}, h("h2", {}, title), legend), h("div.chart", {}, canvas));
  /** @type {Chart | null} */
  let chart = null;

  /**
   * @param {Trend} trend
   * @param {number} spanMs
   * @param {number} end the time of the last sample
   */
  function draw(trend, spanMs, end) {
    chart = chart || lineChart(canvas);
    const { step_ms: step } = trend;
    const series = lines.map((line) => trend[line.series].slice(-Math.ceil(spanMs / step))
      .map((value, index, all) => ({
        x: end - (all.length - 1 - index) * step, y: perSecond ? (1000 * value) / step : value })));
    chart.data.datasets = lines.map(({ label, tone }, index) => ({
      label, data: series[index], borderColor: colour(tone), backgroundColor: colour(tone) }));
    const { x, y } = chart.options.scales;
    // A young server's samples fill the width too.
    x.min = end - Math.max((series[0].length - 1) * step, MINUTE_MS);
    x.max = end;
    x.ticks.color = y.ticks.color = colour("muted");
    x.grid.borderColor = y.grid.color = colour("line");
    chart.update();

    render(legend, ...lines.map(({ label, tone }, index) => {
      const latest = series[index][series[index].length - 1];
      return h(`span.${tone}`, {}, `${label} `, h("b", {}, latest ? number(latest.y) : "–"));
    }));
  }

  return { element, draw, close: () => chart && chart.destroy() };
}

/** @param {string} path of the server or of a tube, in the API */
export function trendCharts(path) {
  const cards = [chartCard("Jobs per second", RATES, true), chartCard("Backlog", BACKLOG, false)];
  const cached = cache(SAMPLE_MS - 1000);
  const choice = slot();
  const element = h("div.charts", { hidden: true },
    h("div.pair", {}, ...cards.map((card) => card.element)), choice);

  /** @param {Poll} poll */
  async function update({ server, query, signal }) {
    const span = SPANS.find(({ word }) => word === query.get("span")) || SPANS[1];
    // They take their room at once, so that nothing moves under the pointer when they arrive.
    element.hidden = false;
    /** @type {Trend | null} */
    const trend = await cached([server.instance, span.from],
      () => find(`${path}/trend`, { span: span.from }, signal));
    if (!trend) {
      return;
    }
    cards.forEach((card) => card.draw(trend, span.ms, Date.parse(trend.end_at || server.time)));
    render(choice, h("div.actions.end", {},
      trend.puts.length < 2 &&
        h("span.muted", {}, `A sample is taken every ${span.from === "day" ? "5 min" : "5 s"}.`),
      tabs("Span of the charts", SPANS.map(({ word, title }) =>
        ({ title, href: linkWith({ span: word }), current: word === span.word })), "segments")));
  }

  return { element, update, close: () => cards.forEach((card) => card.close()) };
}
