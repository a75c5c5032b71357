// A term's history, small and large.

import { get, whenIdle } from "./api.js";
import { h, svg } from "./dom.js";
import { counted, dayBefore, dayName, number, period } from "./format.js";

const FRESH_MS = 60_000;
const MOST_KEPT = 5000;
const TERMS_PER_QUERY = 50;
const kept = new Map();

/** Fills the `.spark` elements under `root`: at once from memory, and then from the server. */
export function drawSparklines(root, day, signal) {
  if (kept.size > MOST_KEPT) kept.clear();
  const key = ({ dataset }) => JSON.stringify([day, dataset.domain, dataset.term]);
  const draw = (slot) => {
    const history = kept.get(key(slot))?.history;
    if (history) slot.replaceChildren(sparkline(history));
  };
  const slots = [...root.querySelectorAll(".spark")];
  slots.forEach(draw);
  const due = slots.filter((slot) => !(kept.get(key(slot))?.time > Date.now() - FRESH_MS));
  for (const [domain, waiting] of Map.groupBy(due, (slot) => slot.dataset.domain)) {
    while (waiting.length) {
      const batch = waiting.splice(0, TERMS_PER_QUERY);
      whenIdle(async () => {
        if (signal.aborted) return;
        const term = batch.map((slot) => slot.dataset.term);
        const found = new Map(Object.entries(await get("histories", { domain, term, at: day })));
        for (const slot of batch) {
          kept.set(key(slot), { history: found.get(slot.dataset.term), time: Date.now() });
          draw(slot);
        }
      });
    }
  }
}

function sparkline({ documents }) {
  const most = Math.max(1, ...documents);
  const points = documents.map((count, i) => `${i},${1 - count / most}`);
  const last = documents.length - 1;
  return svg("svg", { viewBox: `0 0 ${last} 1`, preserveAspectRatio: "none" },
    svg("polygon", { points: `0,1 ${points.join(" ")} ${last},1` }),
    svg("polyline", { points: points.join(" ") }),
    svg("path", { d: `M${points[last]}h0.001` }));
}

/** A bar for each step. Pointing at one, or moving to it with the arrow keys, reads it out. */
export function historyChart({ start, step_hours: hours, documents, totals }) {
  const most = Math.max(1, ...documents);
  const time = (step) => Date.parse(start) + step * hours * 3_600_000;
  const label = (step) => dayName(dayBefore(time(step + 1)));
  const last = documents.length - 1;
  const readout = h("figcaption", { "aria-live": "polite" });
  let chosen = last;

  function choose(step) {
    bars[chosen].classList.remove("chosen");
    chosen = Math.max(0, Math.min(last, step));
    bars[chosen].classList.add("chosen");
    readout.replaceChildren(
      h("b", {}, number(documents[chosen])),
      ` of ${counted(totals[chosen], "document")} · ${period({ start: time(chosen), end: time(chosen + 1) })}`,
    );
  }

  const bars = documents.map((count, step) => {
    const bar = h("i", { "data-count": count && documents.length <= 16 ? number(count) : null });
    bar.style.height = `${(100 * count) / most}%`;
    return h("div", { onpointerenter: () => choose(step) }, bar);
  });
  const onkeydown = ({ key }) => choose(chosen + ({ ArrowLeft: -1, ArrowRight: 1 }[key] ?? 0));
  choose(last);
  return h("figure.chart", {},
    h("div.bars", {
      tabindex: 0, role: "img", "aria-label": `Documents over time: ${documents.join(", ")}`,
      onkeydown, onpointerleave: ({ pointerType }) => pointerType === "mouse" && choose(last),
    }, bars),
    h("div.axis", {}, [0, last >> 1, last].map((step) => h("span", {}, label(step)))),
    readout);
}
