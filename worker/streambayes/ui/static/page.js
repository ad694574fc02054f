// Asks for the overview every second, and hands it to the panels.

import { get, inTurn } from "./api.js";
import { showClasses, refreshValues } from "./classes.js";
import { showConfusion } from "./confusion.js";
import { byId, show } from "./dom.js";
import { named, printable } from "./format.js";
import { refreshSearch } from "./search.js";
import { refreshTrial } from "./trial.js";
import { showVitals } from "./vitals.js";

const STATUSES = { ready: "Live", loading: "Loading", no_model: "No model", unavailable: "Offline", paused: "Paused" };
const COUNTS_EVERY_MS = 2000; // they cost the server more than the overview does
const main = document.querySelector("main");
let isPaused = false;
let countsAskedAt = -Infinity;

const refresh = inTurn(async () => {
  const seconds = byId("span").querySelector(":checked").value;
  const overview = await get("overview", { seconds }).catch(() => null);
  if (!overview) return showStatus("unavailable", "the page's server does not answer; is `streambayes ui` running?");

  const { model, status, message, time, figures } = overview;
  document.title = `${printable(model)} · streambayes`;
  show(byId("model"), named(model));
  main.hidden = !figures;
  showStatus(status, message);
  if (!figures) return;

  showVitals(figures, time);
  showClasses(figures);
  showConfusion(figures.quality);
  refreshTrial();
  if (performance.now() - countsAskedAt > COUNTS_EVERY_MS) {
    countsAskedAt = performance.now();
    refreshValues();
    refreshSearch();
  }
});

function showStatus(status, message = "") {
  byId("status").className = isPaused ? "paused" : status;
  show(byId("status"), STATUSES[byId("status").className]);
  const sentence = printable(message).replace(/^./, (first) => first.toUpperCase());
  const outdated = main.hidden ? "" : " What you see is the last known state.";
  byId("notice").hidden = !message;
  show(byId("notice"), message && sentence.replace(/[^.?]$/, "$&.") + outdated);
}

function tick() {
  if (!isPaused && !document.hidden) refresh();
}

byId("pause").addEventListener("click", () => {
  isPaused = !isPaused;
  show(byId("pause"), isPaused ? "Resume" : "Pause");
  if (isPaused) showStatus("paused");
  else refresh();
});
byId("span").addEventListener("change", refresh);
document.addEventListener("visibilitychange", tick);
setInterval(tick, 1000);
refresh();
