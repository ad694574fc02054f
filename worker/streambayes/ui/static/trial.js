// The box in which to try an event, and the reasons for its prediction.

import { get, inTurn, post, Refusal } from "./api.js";
import { byId, html, show } from "./dom.js";
import { bar, hint, named, percent, printable, signed, table, valueName, whole } from "./format.js";

const [SHOWN_CLASSES, SHOWN_VALUES, SHOWN_IGNORED] = [4, 100, 12];
const REASONS = {
  untrained: "the model has fewer than two classes",
  no_evidence: "no value tells the classes apart",
  low_confidence: "it is not sure enough",
};
const box = byId("event");
let isTouched = false;

export const refreshTrial = inTurn(async () => {
  if (!isTouched && !box.value) await suggest();
  try {
    const explanation = box.value.trim() && (await post("classify", box.value));
    show(byId("verdict"), explanation && verdict(explanation));
    show(
      byId("evidence"),
      explanation ? evidence(explanation) : hint("Type an event as JSON to see why it gets its class."),
    );
    showError("");
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    showError(error.message);
  }
});

async function suggest() {
  const text = JSON.stringify(await get("example"), null, 1).replace(/\n */g, " ");
  if (!isTouched && !text.includes("{}")) box.value = text;
}

function showError(message) {
  show(byId("event-error"), printable(message));
  box.setAttribute("aria-invalid", Boolean(message));
  for (const id of ["verdict", "evidence"]) byId(id).classList.toggle("is-outdated", Boolean(message));
}

function verdict({ prediction: { label, reason, probabilities }, winner, runner_up }) {
  const ranked = Object.entries(probabilities).sort(([, one], [, other]) => other - one);
  const kind = (name) => (name === winner ? "" : name === runner_up ? "against" : "other");
  const rows = ranked
    .slice(0, SHOWN_CLASSES)
    .map(([name, chance]) => [named(name), bar(chance, kind(name)), percent(chance)]);
  const outcome =
    label === null ? [html("strong", {}, "Abstains"), REASONS[reason] ?? reason] : html("strong", {}, named(label));
  return [
    html("p", { class: "winner" }, outcome),
    rows.length > 0 &&
      table(
        [
          ["", "Class"],
          ["gauge", "Probability"],
          ["number", ""],
        ],
        rows,
      ),
  ];
}

function evidence({ winner, runner_up, margin, baseline, values, ignored }) {
  if (runner_up === null) return hint("There is nothing to weigh until the model has two classes.");
  const rest = values.slice(SHOWN_VALUES);
  const terms = [
    ...values
      .slice(0, SHOWN_VALUES)
      .map((value) => [
        html(
          "span",
          { class: "chips" },
          valueName(value.name),
          value.repeats > 1 && html("small", {}, `×${value.repeats}`),
        ),
        `${whole(value.winner_count)} : ${whole(value.runner_up_count)}`,
        value.contribution,
      ]),
    rest.length > 0 && [
      `${whole(rest.length)} weaker values`,
      "",
      rest.reduce((sum, each) => sum + each.contribution, 0),
    ],
    [html("i", {}, "prior"), "", baseline],
  ].filter(Boolean);
  const largest = Math.max(...terms.map(([, , score]) => Math.abs(score)));
  const rows = terms.map(([name, counts, score]) => [
    name,
    counts,
    bar(Math.abs(score) / largest, score < 0 ? "sided against" : "sided"),
    signed(score),
  ]);
  const unknown = ignored.slice(0, SHOWN_IGNORED).map(({ name }) => html("span", { class: "chip" }, valueName(name)));
  const more = ignored.length - unknown.length;
  return [
    html(
      "p",
      { class: "contest" },
      html("b", { class: "for" }, named(winner)),
      html("span", {}, `scores ${signed(margin)} against`),
      html("b", { class: "against" }, named(runner_up)),
    ),
    html(
      "div",
      { class: "scroll", tabindex: 0, role: "group", "aria-label": "Contributions" },
      table(
        [
          ["", "Value"],
          ["number pair extra", "Counts"],
          ["gauge", "Contribution"],
          ["number", ""],
        ],
        rows,
      ),
    ),
    unknown.length > 0 &&
      html(
        "p",
        { class: "chips ignored" },
        "Never seen, so ignored:",
        unknown,
        more > 0 && html("small", {}, `+${more}`),
      ),
  ];
}

box.addEventListener("input", () => {
  isTouched = true;
  refreshTrial();
});
