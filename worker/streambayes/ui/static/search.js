// The search over counts.

import { get, inTurn } from "./api.js";
import { byId, html, show } from "./dom.js";
import { hint, named, table, valueName, whole } from "./format.js";

const SHOWN_CLASSES = 2;
const query = byId("query");

export const refreshSearch = inTurn(async () => {
  const values = await get("search", { q: query.value });
  const rows = values.map(({ name, total, counts }) => [valueName(name), whole(total), byClass(counts)]);
  const columns = [["", "Value"], ["number", "Total"], ["spread", "By class"]];
  show(byId("matches"), rows.length ? table(columns, rows) : hint("No value matches."));
});

function byClass(counts) {
  const ranked = Object.entries(counts).sort(([, one], [, other]) => other - one);
  const chips = ranked.slice(0, SHOWN_CLASSES).map(([name, count]) => html("span", { class: "chip" }, named(name), html("b", {}, whole(count))));
  const more = ranked.length - chips.length;
  return html("span", { class: "chips" }, chips, more > 0 && html("small", {}, `+${more}`));
}

query.addEventListener("input", () => {
  byId("matches").scrollTop = 0;
  refreshSearch();
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.ctrlKey && !event.metaKey && !event.target.matches("textarea, #query")) {
    event.preventDefault();
    query.focus();
  }
});
