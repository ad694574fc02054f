// The class balance, and the top values of the chosen class.

import { get, inTurn } from "./api.js";
import { byId, html, show } from "./dom.js";
import { bar, brief, hint, named, percent, table, valueName, whole } from "./format.js";

const list = byId("classes");
let chosen = null;

export function showClasses({ classes, quality }) {
  const hadFocus = list.contains(document.activeElement);
  if (!classes.some(([name]) => name === chosen)) choose(classes[0]?.[0] ?? null);
  const total = classes.reduce((sum, [, events]) => sum + events, 0);
  const tested = new Map(quality.classes.map((each) => [each.name, each]));
  const rows = classes.map(([name, events]) => [
    html(
      "label",
      {},
      html("input", { type: "radio", name: "class", value: name, checked: name === chosen }),
      named(name),
    ),
    bar(events / classes[0][1]),
    whole(events),
    percent(events / total),
    percent(tested.get(name)?.precision),
    percent(tested.get(name)?.recall),
  ]);
  const columns = [
    ["", "Class"],
    ["gauge", "Balance"],
    ["number", "Events"],
    ["number", "Share"],
    ["number extra", "Precision"],
    ["number extra", "Recall"],
  ];
  show(list, rows.length ? table(columns, rows) : hint("No class yet: the model has seen no label."));
  if (hadFocus) list.querySelector(":checked")?.focus({ preventScroll: true }); // its row may have moved
}

export const refreshValues = inTurn(async () => {
  const name = chosen;
  const telling = name === null ? [] : await get("values", { class: name });
  const commonest = name === null || telling.length ? [] : await get("search", { class: name });
  show(byId("values-class"), name !== null && named(name));
  show(byId("values"), telling.length ? tellingTable(telling) : commonestTable(commonest, name));
});

function tellingTable(values) {
  const most = Math.max(...values.map((value) => value.count));
  return table(
    [
      ["", "Value"],
      ["gauge", ""],
      ["number", "Count"],
      ["number extra", "Others"],
      ["number", "Likelier"],
    ],
    values.map(({ name, count, total, ratio }) => [
      valueName(name),
      bar(count / most),
      whole(count),
      whole(total - count),
      `${brief(ratio)}×`,
    ]),
  );
}

function commonestTable(values, label) {
  if (!values.length) return hint("No values yet.");
  return [
    hint("No value clearly speaks for this class yet. These are its commonest."),
    table(
      [
        ["", "Value"],
        ["number", "Count"],
      ],
      values.map(({ name, counts }) => [valueName(name), whole(counts[label])]),
    ),
  ];
}

function choose(name) {
  chosen = name;
  byId("values").scrollTop = 0;
  refreshValues();
}

list.addEventListener("change", (event) => choose(event.target.value));
list.addEventListener("click", (event) => {
  if (!event.target.closest("label")) event.target.closest("tbody tr")?.querySelector("input").click();
});
