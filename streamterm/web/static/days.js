// The strip of days, each with its leading story, for stepping back in time.

import { get, whenIdle } from "./api.js";
import { h, redraw, words } from "./dom.js";
import { addDays, dayBefore, dayName, dayOf, daysBetween, fullDayName } from "./format.js";
import { risingList } from "./lists.js";
import { go, href, route } from "./route.js";

const DAY_WIDTH = 104;
const FEWEST_DAYS = 3;
const timeline = document.querySelector("#timeline");
const strip = document.querySelector("#days");
const picker = document.querySelector("#date");
const leads = new Map();
let span = null;
let lastShown = null;
let drawing = new AbortController();

picker.addEventListener("change", () => picker.validity.valid && go({ day: picker.value || null }));
addEventListener("resize", () => showDays());

export async function loadDays() {
  const { start, end } = await get("span");
  const next = start && { first: dayOf(start), last: dayBefore(end) };
  if (next?.first === span?.first && next?.last === span?.last) return;
  span = next;
  lastShown = null;
  leads.clear();
  timeline.hidden = !span;
  if (span) Object.assign(picker, { min: span.first, max: span.last });
  showDays();
}

/** Goes a day back (-1) or on (1). After the last day comes the latest state. */
export function stepDay(step) {
  if (!span) return;
  const day = addDays(route().day ?? span.last, step);
  if (day >= span.first) go({ day: day < span.last ? day : null });
}

/** Draws as many days as fit, moved just far enough to hold the chosen one. */
export function showDays() {
  if (!span) return;
  const chosen = route().day ?? span.last;
  if (document.activeElement !== picker) picker.value = chosen;
  const fitting = Math.max(FEWEST_DAYS, Math.floor((strip.clientWidth - 72) / DAY_WIDTH));
  const count = Math.min(fitting, daysBetween(span.first, span.last) + 1);
  const between = (low, day, high) => [low, day, high].sort()[1];
  const draw = (last) => {
    lastShown = between(addDays(span.first, count - 1), last, span.last);
    const days = Array.from({ length: count }, (_, i) => addDays(lastShown, i + 1 - count));
    const pager = (label, arrow, step, atEnd) => h("button.pager", {
      "aria-label": label, "data-key": label, disabled: atEnd && "",
      onclick: () => draw(addDays(lastShown, step * count)),
    }, arrow);
    redraw(strip,
      pager("Earlier days", "‹", -1, days[0] === span.first),
      days.map((day) => dayLink(day, day === chosen)),
      pager("Later days", "›", 1, lastShown === span.last));
    loadLeads(days);
  };
  draw(between(chosen, lastShown ?? span.last, addDays(chosen, count - 1)));
}

function dayLink(day, isChosen) {
  const isLatest = day === span.last;
  return h("a.day", {
    href: href({ day: isLatest ? null : day }),
    title: fullDayName(day),
    "data-key": day,
    "aria-current": isChosen && "date",
  },
    h("span.date", {}, h("b", {}, dayName(day)), isLatest ? "Latest" : dayName(day, { weekday: "short" })),
    h("span.day-lead", {}, words(leads.get(leadKey(day)) ?? "")));
}

const leadKey = (day) => `${day} ${route().domain ?? "*"}`;

function loadLeads(days) {
  drawing.abort();
  const { signal } = (drawing = new AbortController());
  const domain = route().domain ?? "*";
  const waiting = days.filter((day) => !leads.has(leadKey(day)));
  // Each day queues only when the one before is done, so that sparklines get their turn in between.
  const next = () => whenIdle(async () => {
    const day = waiting.pop();
    if (!day || signal.aborted) return;
    setLead(await risingList(domain, day === span.last ? null : day), day);
    next();
  });
  next();
}

/** Names a day after the first story of its rising `list`. A null day is the latest. */
export function setLead(list, day) {
  day ??= list.end && dayBefore(list.end);
  leads.set(`${day} ${list.domain}`, list.terms[0]?.term ?? "–");
  strip.querySelector(`[data-key="${day}"] .day-lead`)
    ?.replaceChildren(words(leads.get(leadKey(day)) ?? ""));
}
