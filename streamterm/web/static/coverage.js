// The part of a term's panel that comes from its documents: its history, outlets and articles.

import { get } from "./api.js";
import { historyChart } from "./charts.js";
import { storedDays } from "./days.js";
import { fold, h, marked, redraw, switches, webLink, words } from "./dom.js";
import { counted, dayBefore, dayOf, daysBetween, fullMoment, number } from "./format.js";
import { amend, route } from "./route.js";

const RANGES = { "24h": "24 hours", "7d": "7 days", "30d": "30 days", all: "All" };
const MOST_READ_UNASKED = 100_000;
const OUTLETS_SHOWN = 5;
const PAGE = 10;

/** All of a small store. In a large one, the longest range that can be read in a few seconds. */
export function usualRange(documentsPerDay) {
  const span = storedDays();
  const lengths = { all: span ? daysBetween(span.first, span.last) + 1 : 0, "30d": 30, "7d": 7 };
  return Object.keys(lengths).find((range) => lengths[range] * documentsPerDay <= MOST_READ_UNASKED) ?? "24h";
}

export const rangeSwitch = (range) => switches("Range", RANGES, range, (next) => amend({ range: next }));

/**
 * Returns the content for a range and the term's other `forms`, once its first articles have come.
 * `attempt(slot, load)` fills a slot with what `load` returns, or with its failure.
 */
export async function loadCoverage(range, forms, signal, attempt) {
  const { term, within, day } = route();
  const query = { term, form: forms, domain: within, window: range, at: range === "all" ? null : day };
  const found = await get("coverage", query, signal);
  const days = { ...found.days };
  for (const [own, count] of Object.entries(found.migrated)) days[own] = (days[own] ?? 0) + count;
  const held = Object.keys(days);
  if (!found.documents && !held.length) {
    return h("p.note", {}, range === "all" ? ["No stored document", within && [" in ", words(within)], " holds it."] : [
      "No document in this range holds it. ",
      h("button.link", { onclick: () => amend({ range: "all" }) }, "Look in all of them"),
    ]);
  }
  const ends = held.length ? [...held, dayOf(found.start), dayBefore(found.end)].sort() : [];
  const migrated = total(Object.values(found.migrated));
  const articles = h("div.articles");

  async function page(offset, outlet) {
    const size = outlet?.documents ?? found.documents;
    const some = await get("articles", { ...query, outlet: outlet?.source, offset, limit: PAGE }, signal);
    const pager = (label, to, isOff) => h("button.button", {
      "data-key": label, disabled: isOff && "", onclick: () => turnTo(Math.max(0, to), outlet),
    }, label);
    return [
      h("header.heading", {},
        h("h3", {}, "Articles", outlet && [" of ", words(outlet.source)]),
        outlet && h("button.link", { onclick: () => turnTo(0, null) }, "Show every outlet's")),
      h("ul.documents.examples", {}, some.map((item) => article(item, found.phrases))),
      size > PAGE && h("nav.pages", { "aria-label": "Pages of articles" },
        pager("Newer", offset - PAGE, offset === 0),
        h("span.quiet", {}, `${number(offset + 1)}–${number(offset + some.length)} of ${number(size)}`),
        pager("Older", offset + PAGE, offset + PAGE >= size)),
    ];
  }
  async function turnTo(offset, outlet) {
    await attempt(articles, () => page(offset, outlet));
    articles.scrollIntoView();
  }

  // The articles begin at the day that is on show.
  const later = total(Object.entries(found.days).map(([own, count]) => (day && own > day ? count : 0)));
  const start = later < found.documents ? later : Math.max(0, later - PAGE);
  if (found.documents) redraw(articles, await page(found.documents > PAGE ? start : 0, null));
  return [
    h("p.total", {},
      h("b", {}, counted(found.documents, "document")),
      found.copies > 0 && ` (${number(found.documents - found.copies)} and ${counted(found.copies, "copy", "copies")})`,
      found.sources.length > 0 && ` from ${counted(found.sources.length, "outlet")}`,
      found.names.length > 1 && [", as ", words(found.names.join(" or "))],
      migrated > 0 && `. The chart has ${number(migrated)} more, whose text was not kept.`),
    ends.length > 0 && range !== "24h" &&
      historyChart(days, ends[0], ends.at(-1), day, (to) => amend({ day: to })),
    found.sources.length > 0 && outlets(found.sources, (outlet) => turnTo(0, outlet)),
    articles,
  ];
}

const total = (counts) => counts.reduce((sum, count) => sum + count, 0);

function outlets(sources, choose) {
  const rows = sources.map((outlet) =>
    h("button.outlet", { title: "Show its articles", onclick: () => choose(outlet) },
      h("span", {}, words(outlet.source),
        sources.length > 1 && outlet.first && outlet.first === sources[0].first && h("span.move.new", {}, "first")),
      h("span.quiet", {}, outlet.first ? fullMoment(outlet.first) : "undated"),
      h("span", {}, number(outlet.documents))));
  const rest = rows.slice(OUTLETS_SHOWN);
  return h("div.outlets", {},
    h("div.outlet.labels", { "aria-hidden": "true" },
      ["Outlet", "First in this range", "Documents"].map((label) => h("span", {}, label))),
    rows.slice(0, OUTLETS_SHOWN),
    rest.length > 0 && fold(`outlets of ${route().term}`, counted(rest.length, "more outlet"), rest));
}

function article(item, names) {
  const heading = item.title || item.sentence;
  const written = item.match ? [...names, item.match] : names; // it may be inflected
  return h("li", {},
    webLink(item.url, marked(heading, written, item.language)),
    !heading.includes(item.sentence) && h("p.sentence", {}, marked(item.sentence, written, item.language)),
    origin(item));
}

export const origin = ({ domain, source, url, time, is_copy: isCopy }) =>
  h("p.origin", {},
    [source ?? hostOf(url), time && fullMoment(time), domain, isCopy && "copy"].filter(Boolean).map((part) => words(part)));

export const hostOf = (url) => URL.canParse(url) && new URL(url).hostname;
