// The headline numbers, and the charts over time.

import { Chart } from "./chart.js";
import { byId, html, show } from "./dom.js";
import { brief, clock, counted, percent, whole, wholePercent } from "./format.js";

const IDLE_AFTER_SECONDS = 6; // a worker that reads nothing writes no history
const empty = "Nothing to draw yet: this takes a few seconds of";

const accuracy = new Chart(byId("accuracy"), {
  lines: [
    { kind: "accuracy", key: "accuracy", name: "model" },
    { kind: "baseline", key: "baseline", name: "majority class" },
  ],
  top: 1,
  tick: wholePercent,
  reading: percent,
  isMarked: (point) => point.drift,
  empty: `${empty} labeled events.`,
});
const throughput = new Chart(byId("throughput"), {
  lines: [{ kind: "events", key: "events_per_second", name: "events a second", isStepped: true }],
  tick: brief,
  reading: brief,
  empty: `${empty} events.`,
});

export function showVitals({ totals, classes, quality, timeline }, now) {
  accuracy.plot(timeline);
  throughput.plot(timeline);

  const latest = timeline.at(-1);
  const isIdle = latest && now - latest.time > IDLE_AFTER_SECONDS;
  const recent = timeline.findLast((point) => point.accuracy !== null);
  const tiles = [
    [
      "Events a second",
      brief(isIdle ? 0 : latest?.events_per_second),
      isIdle ? `idle since ${clock(latest.time, now - latest.time)}` : `${count(totals.records)} in all`,
    ],
    [
      "Labels learned",
      count(totals.labels),
      `in ${whole(classes.length)} ${classes.length === 1 ? "class" : "classes"}`,
    ],
    ["Predictions", count(totals.predictions), `${count(totals.abstentions)} abstained`],
    ["Accuracy", percent(quality.accuracy), `majority class ${percent(quality.baseline)}`],
    ["Recent accuracy", percent(recent?.accuracy), `${counted(quality.drifts, "drift")} so far`],
    ["Dead letters", count(totals.dead_letters), "unusable records"],
  ];
  show(
    byId("tiles"),
    tiles.map(([name, number, note]) =>
      html("div", {}, html("dt", {}, name), html("dd", {}, number), html("dd", {}, note)),
    ),
  );
}

const count = (number) => (number < 1e7 ? whole(number) : brief(number));
