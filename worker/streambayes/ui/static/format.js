// Numbers, times and users' names as people read them.

import { html } from "./dom.js";

// Controls, line separators and marks that reorder text.
const UNSAFE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;
const formatter = (options) => {
  const { format } = new Intl.NumberFormat("en", options);
  return (number) => (number == null ? "–" : format(number));
};

export const whole = formatter({ maximumFractionDigits: 0 });
export const brief = formatter({ notation: "compact", maximumSignificantDigits: 3 });
export const percent = formatter({ style: "percent", minimumFractionDigits: 1, maximumFractionDigits: 1 });
export const wholePercent = formatter({ style: "percent" });
export const signed = formatter({ signDisplay: "exceptZero", minimumFractionDigits: 2, maximumFractionDigits: 2 });

export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** A time in Unix seconds, as precisely as suits a chart of `span` seconds. */
export function clock(time, span) {
  const options = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  if (span < 900) options.second = "2-digit";
  if (span > 86400) options.weekday = "short";
  return new Date(time * 1000).toLocaleString("en", options);
}

/** With its invisible characters written out, such as \x1b. */
export function printable(text) {
  return text.replace(UNSAFE, (character) => {
    const code = character.codePointAt(0).toString(16);
    return code.length > 2 ? `\\u${code.padStart(4, "0")}` : `\\x${code.padStart(2, "0")}`;
  });
}

/** A user's name for something. It is cut to fit, and whole in its tooltip. */
export const named = (name) => html("bdi", { class: "name", title: printable(name) }, printable(name));

/** A value under the name that Redis has for it, with its bag set back. */
export function valueName(name) {
  const at = name.indexOf("=") + 1;
  const [bag, value] = [name.slice(0, at), name.slice(at)].map(printable);
  return html(
    "span",
    { class: "name value", title: bag + value },
    html("bdi", { class: "bag" }, bag),
    html("bdi", {}, value),
  );
}

export const bar = (share, kind = "") => html("span", { class: `bar ${kind}`, style: { "--share": share || 0 } });
export const hint = (...children) => html("p", { class: "hint" }, children);

/** Each column is the CSS class of its cells, and its heading. */
export function table(columns, rows) {
  const kinds = columns.map(([kind]) => kind);
  return html(
    "table",
    { class: "rows" },
    html(
      "thead",
      {},
      html(
        "tr",
        {},
        columns.map(([kind, heading]) => html("th", { class: kind, scope: "col" }, heading)),
      ),
    ),
    html(
      "tbody",
      {},
      rows.map((row) =>
        html(
          "tr",
          {},
          row.map((cell, at) => html("td", { class: kinds[at] }, cell)),
        ),
      ),
    ),
  );
}
