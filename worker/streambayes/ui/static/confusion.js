// The confusion matrix: a table of counts for a few classes, a heat map and the commonest mistakes for many.

import { byId, html, show, svg } from "./dom.js";
import { brief, hint, named, printable, table, whole } from "./format.js";

const [MOST_IN_TABLE, MOST_IN_MAP, MISTAKES] = [6, 100, 6];

export function showConfusion({ classes, confusion, abstained }) {
  const shown = classes.slice(0, MOST_IN_MAP);
  const rows = new Map(shown.map(({ name, support }, index) => [name, { index, support }]));
  const columns = [...rows.keys(), ...(abstained ? [null] : [])];
  const content =
    classes.length <= MOST_IN_TABLE
      ? matrix(rows, columns, confusion)
      : html("div", { class: "atlas" }, heatMap(rows, columns, confusion), mistakes(confusion));
  show(
    byId("confusion"),
    classes.length ? content : hint("Each label is tested before it is learned. None has come yet."),
    classes.length > MOST_IN_MAP &&
      hint(`The map shows the ${MOST_IN_MAP} commonest of ${whole(classes.length)} classes.`),
  );
}

const predicted = (name) => (name === null ? html("i", { class: "name" }, "abstained") : named(name));

/** The root keeps rare mistakes visible. */
function shade({ label, prediction, count }, support) {
  return {
    class: label === prediction ? "right" : "wrong",
    style: { "--heat": Math.sqrt(count / (support || 1)).toFixed(3) },
  };
}

function matrix(rows, columns, confusion) {
  const cell = (label, prediction, support) => {
    const count = confusion.find((each) => each.label === label && each.prediction === prediction)?.count ?? 0;
    return html(
      "td",
      { title: whole(count), ...shade({ label, prediction, count }, support) },
      count < 1e5 ? whole(count) : brief(count),
    );
  };
  return html(
    "table",
    { class: "matrix" },
    html(
      "tr",
      {},
      html("td"),
      columns.map((name) => html("th", { scope: "col" }, predicted(name))),
    ),
    [...rows].map(([label, { support }]) =>
      html(
        "tr",
        {},
        html("th", { scope: "row" }, named(label)),
        columns.map((name) => cell(label, name, support)),
      ),
    ),
  );
}

function heatMap(rows, columns, confusion) {
  const cells = confusion.filter(
    ({ label, prediction }) => rows.has(label) && (prediction === null || rows.has(prediction)),
  );
  const squares = cells.map((cell) => {
    const { index: y, support } = rows.get(cell.label);
    const x = rows.get(cell.prediction)?.index ?? rows.size;
    const title = printable(`${cell.label} → ${cell.prediction ?? "abstained"}: ${whole(cell.count)}`);
    return svg("rect", { x, y, width: 1, height: 1, ...shade(cell, support) }, svg("title", {}, title));
  });
  const description = `Confusion among ${rows.size} classes, the commonest first`;
  return svg("svg", { viewBox: `0 0 ${columns.length} ${rows.size}`, role: "img", "aria-label": description }, squares);
}

function mistakes(confusion) {
  const worst = confusion.filter(({ label, prediction }) => label !== prediction).slice(0, MISTAKES);
  const rows = worst.map(({ label, prediction, count }) => [
    [named(label), html("span", { class: "chips mistaken" }, html("small", {}, "as"), predicted(prediction))],
    whole(count),
  ]);
  return rows.length
    ? table(
        [
          ["", "Commonest mistakes"],
          ["number short", ""],
        ],
        rows,
      )
    : hint("No mistakes.");
}
