// The strip of days, each with its leading story, for stepping back in time.

import { get, whenIdle } from "./api.js";
import { h, message, redraw, words } from "./dom.js";
import { addDays, datedName, dayBefore, dayName, dayOf, daysBetween, fullDayName } from "./format.js";
import { risingList } from "./lists.js";
import { go, href, route } from "./route.js";

const DAY_WIDTH = 104;
const PAGERS_WIDTH = 72;
const FEWEST_DAYS = 2;
const strip = document.querySelector("#days");
const picker = document.querySelector("#date");
const latest = document.querySelector("#latest");
const leads = new Map();
const outdated = new Set();
let span = null;
let lastShown = null;
let drawing = new AbortController();

// While a year is being typed, the field holds years such as 0020.
picker.addEventListener("change", () => picker.value >= "1000" && go({ day: picker.value }));
addEventListener("resize", () => showDays());

/** The store's `first` and `last` day, or null if no document has a time. */
export const storedDays = () => span;

/** Asks anew for the store's days, and for the leads of those on show. */
export async function loadDays() {
  const { start, end } = await get("span");
  const next = start && { first: dayOf(start), last: dayBefore(end) };
  if (next?.last !== span?.last) lastShown = null;
  span = next;
  for (const key of leads.keys()) outdated.add(key);
  strip.hidden = document.querySelector("#when").hidden = !span;
  if (span) Object.assign(picker, { min: span.first, max: span.last });
  showDays(lastShown);
}

/** What to show for a day that the store does not reach, or else null. */
export function outsideStore(day) {
  if (!day || (span && span.first <= day && day <= span.last)) return null;
  const link = (to, name = datedName(to)) => h("a.link", { href: href({ day: to }) }, name);
  return message(`The store has nothing for ${datedName(day)}`, span
    ? ["Its documents run from ", link(span.first), " to ", link(span.last), "."]
    : ["None of its documents has a time. ", link(null, "See its lists"), "."]);
}

/** Goes a day back (-1) or on (1). After the last day comes the latest state. */
export function stepDay(step) {
  if (!span || (!route().day && step > 0)) return;
  const day = addDays(route().day ?? span.last, step);
  if (day > span.last) go({ day: step > 0 ? null : span.last });
  else if (day >= span.first || step > 0) go({ day: between(span.first, day, span.last) });
}

const between = (low, day, high) => [low, day, high].sort()[1];

/** Draws as many days as fit, up to `last`, or else moved just far enough to hold the chosen one. */
export function showDays(last = null) {
  if (!span) return;
  const { day: chosen } = route();
  if (document.activeElement !== picker) picker.value = chosen ?? span.last;
  latest.href = href({ day: null });
  latest.ariaCurrent = chosen ? null : "date";
  const fitting = Math.max(FEWEST_DAYS, Math.floor((strip.clientWidth - PAGERS_WIDTH) / DAY_WIDTH));
  const count = Math.min(fitting, daysBetween(span.first, span.last) + 1);
  const held = between(span.first, chosen ?? span.last, span.last);
  last ??= between(held, lastShown ?? span.last, addDays(held, count - 1));
  lastShown = between(addDays(span.first, count - 1), last, span.last);
  const days = Array.from({ length: count }, (_, i) => addDays(lastShown, i + 1 - count));
  const pager = (label, arrow, step, atEnd) => h("button.pager", {
    "aria-label": label, "data-key": label, disabled: atEnd && "",
    onclick: () => showDays(addDays(lastShown, step * count)),
  }, arrow);
  redraw(strip,
    pager("Earlier days", "‹", -1, days[0] === span.first),
    days.map((day) => dayLink(day, day === chosen)),
    pager("Later days", "›", 1, lastShown === span.last));
  loadLeads(days);
}

const dayLink = (day, isChosen) =>
  h("a.day", { href: href({ day }), title: fullDayName(day), "data-key": day, "aria-current": isChosen && "date" },
    h("span.date", {}, h("b", {}, dayName(day)), dayName(day, { weekday: "short" })),
    h("span.day-lead", {}, words(leads.get(leadKey(day)) ?? "")));

const leadKey = (day, domain = route().domain ?? "*") => `${day} ${domain}`;

function loadLeads(days) {
  drawing.abort();
  const { signal } = (drawing = new AbortController());
  const domain = route().domain ?? "*";
  const waiting = days.filter((day) => !leads.has(leadKey(day)) || outdated.has(leadKey(day)));
  // Each day queues only when the one before is done, so that sparklines get their turn in between.
  const next = () => whenIdle(async () => {
    const day = waiting.pop();
    if (!day || signal.aborted) return;
    // The newest day keeps changing, and its published list costs nothing.
    const list = await risingList(domain, day === span.last ? null : day);
    leads.set(leadKey(day, domain), list.terms[0]?.term ?? "–");
    outdated.delete(leadKey(day, domain));
    strip.querySelector(`[data-key="${day}"] .day-lead`)?.replaceChildren(words(leads.get(leadKey(day)) ?? ""));
    next();
  });
  next();
}
