// A line chart over time, whose points can be read by pointer or by arrow keys.

import { html, show, svg } from "./dom.js";
import { clock, hint } from "./format.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [44, 8, 12, 24];

export class Chart {
  #points = [];
  #chosenTime = null;

  /**
   * Each of `lines` has a `kind` (its CSS class), a `name`, and the `key` of its number in a point.
   * With `isStepped`, a number holds for all the time since the point before.
   */
  constructor(figure, { lines, top, tick, reading, isMarked = () => false, empty }) {
    Object.assign(this, { figure, lines, top, tick, reading, isMarked, empty });
    new ResizeObserver(() => this.#draw()).observe(figure);
    figure.addEventListener("pointermove", (event) => this.#point(event));
    figure.addEventListener("keydown", (event) => this.#step(event));
    figure.addEventListener("pointerleave", () => this.#choose(null));
    figure.addEventListener("blur", () => this.#choose(null));
  }

  plot(points) {
    this.#points = points;
    this.#draw();
  }

  #choose(point) {
    this.#chosenTime = point?.time ?? null;
    this.#draw();
  }

  #point(event) {
    const x = event.clientX - this.figure.getBoundingClientRect().left;
    this.#choose(this.#points[this.#nearest((point) => this.#x(point.time) - x)]);
  }

  #step(event) {
    const last = this.#points.length - 1;
    const at = this.#chosenTime === null ? last + 1 : this.#chosen();
    const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: last }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    this.#choose(this.#points[Math.max(0, Math.min(next, last))]);
  }

  #chosen() {
    return this.#nearest((point) => point.time - this.#chosenTime);
  }

  #nearest(distance) {
    const distances = this.#points.map((point) => Math.abs(distance(point)));
    return distances.indexOf(Math.min(...distances));
  }

  get #span() {
    return this.#points.at(-1).time - this.#points[0].time;
  }

  #x(time) {
    const share = this.#span ? (time - this.#points[0].time) / this.#span : 0.5;
    return LEFT + share * (this.figure.clientWidth - LEFT - RIGHT);
  }

  #draw() {
    const { clientWidth: width, clientHeight: height } = this.figure;
    const numbers = this.#points.flatMap((point) => this.lines.map(({ key }) => point[key])).filter(Number.isFinite);
    if (!numbers.length || !width) return show(this.figure, hint(this.empty));

    const top = this.top ?? roundedUp(Math.max(...numbers));
    const y = (number) => TOP + (1 - number / top) * (height - TOP - BOTTOM);
    const chosen = this.#chosenTime !== null && this.#points[this.#chosen()];
    const upright = (point) => `M${this.#x(point.time)},${y(0)}V${y(top)}`;
    const marks = this.#points
      .filter(this.isMarked)
      .map((point) => svg("path", { class: "mark drift", d: `${upright(point)}l-4,-7h8l-4,7` }));
    const drawing = svg(
      "svg",
      { width, height, "aria-hidden": true },
      this.#axes(width, height, top, y),
      marks,
      this.lines.toReversed().map((line) => this.#line(line, y, chosen)),
      chosen && svg("path", { class: "cursor", d: upright(chosen) }),
    );
    show(this.figure, drawing, chosen && this.#readout(chosen, width));
  }

  #axes(width, height, top, y) {
    const levels = [0, 1, 2, 3, 4].map((step) => [
      svg("path", { class: "grid", d: `M${LEFT},${Math.round(y((top * step) / 4)) + 0.5}H${width - RIGHT}` }),
      svg("text", { x: LEFT - 8, y: y((top * step) / 4) + 4, "text-anchor": "end" }, this.tick((top * step) / 4)),
    ]);
    const gaps = Math.min(Math.floor(width / 150), Math.ceil(this.#span));
    const times = Array.from({ length: gaps + 1 }, (_, step) => {
      const time = this.#points[0].time + (this.#span * step) / (gaps || 1);
      const anchor = step === 0 ? "start" : step === gaps ? "end" : "middle";
      return svg("text", { x: this.#x(time), y: height - 5, "text-anchor": anchor }, clock(time, this.#span));
    });
    return [levels, times];
  }

  #line({ kind, key, isStepped }, y, chosen) {
    const known = this.#points.filter((point) => Number.isFinite(point[key]));
    if (!known.length) return null;
    const [first, last] = [known[0], known.at(-1)];
    const corners = known.flatMap((point, at) => {
      const times = isStepped && at ? [known[at - 1].time, point.time] : [point.time];
      return times.map((time) => `${this.#x(time).toFixed(1)},${y(point[key]).toFixed(1)}`);
    });
    const dotted = known.includes(chosen) ? chosen : last;
    return svg(
      "g",
      { class: kind },
      svg("polygon", { points: `${this.#x(first.time)},${y(0)} ${corners.join(" ")} ${this.#x(last.time)},${y(0)}` }),
      svg("polyline", { points: corners.join(" ") }),
      svg("circle", { cx: this.#x(dotted.time), cy: y(dotted[key]), r: 3.5 }),
    );
  }

  #readout(point, width) {
    const x = this.#x(point.time);
    const style = x > width / 2 ? { right: `${width - x + 10}px` } : { left: `${x + 10}px` };
    const lines = this.lines.map(({ kind, key, name }) =>
      html("li", { class: kind }, `${this.reading(point[key])} ${name}`),
    );
    return html(
      "figcaption",
      { style, role: "status" },
      html("b", {}, clock(point.time, this.#span)),
      html("ul", { class: "legend" }, lines, this.isMarked(point) && html("li", { class: "drift" }, "drift")),
    );
  }
}

/** A top for the axis whose quarters are round numbers. */
function roundedUp(largest) {
  const unit = 10 ** Math.floor(Math.log10(largest || 1));
  return unit * [1, 2, 4, 6, 8, 10].find((multiple) => multiple * unit >= largest);
}
