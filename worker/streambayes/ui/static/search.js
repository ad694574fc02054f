// The search over counts.

import { get, inTurn } from "./api.js";
import { byId, html, show } from "./dom.js";
import { hint, named, table, valueName, whole } from "./format.js";

const CLOSED_CLASSES = 8; // at most: a closed row shows those that fit on its line
const query = byId("query");
let opened = null;

export const refreshSearch = inTurn(async () => {
  const values = await get("search", { q: query.value });
  const rows = values.map(({ name, total, counts }) => [valueName(name), whole(total), byClass(name, counts)]);
  const columns = [
    ["", "Value"],
    ["number", "Total"],
    ["spread", "By class"],
  ];
  show(byId("matches"), rows.length ? table(columns, rows) : hint("No value matches."));
});

function byClass(value, counts) {
  const ranked = Object.entries(counts).sort(([, one], [, other]) => other - one);
  const isOpen = value === opened;
  const chips = (isOpen ? ranked : ranked.slice(0, CLOSED_CLASSES)).map(([name, count]) =>
    html("span", { class: "chip" }, named(name), html("b", {}, whole(count))),
  );
  const toggle = html(
    "button",
    { type: "button", value, "aria-expanded": `${isOpen}` },
    isOpen ? "less" : `all ${ranked.length}`,
  );
  return html("span", { class: "chips" }, html("span", { class: "chips shelf" }, chips), ranked.length > 1 && toggle);
}

byId("matches").addEventListener("click", ({ target }) => {
  if (!target.matches("button")) return;
  opened = target.value === opened ? null : target.value;
  refreshSearch();
});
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
