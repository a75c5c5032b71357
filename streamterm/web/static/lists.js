// The two screens: all domains at a glance, and one domain's lists in full.

import { get } from "./api.js";
import { h, words } from "./dom.js";
import { counted, fullDayName, number, period, sentence } from "./format.js";
import { href } from "./route.js";

const OVERALL = "*";
const STORIES_FEATURED = 6;
const STORIES_LISTED = 30;
const TERMS_AT_A_GLANCE = 5;
const TERMS_IN_FULL = 100;

/** The strip of days asks in the same words as a screen, so a click on a day finds it remembered. */
export const risingList = async (domain, at, signal) =>
  (await get("rising", { domain, at, limit: TERMS_IN_FULL }, signal))[0];

/** Calls `show(content, risingLists)` as soon as there is something to show, and as more comes. */
export async function loadScreen({ domain, day: at }, signal, show) {
  if (domain) {
    const [rising, [top]] = await Promise.all([
      risingList(domain, at, signal),
      get("top", { domain, at, limit: TERMS_IN_FULL }, signal),
    ]);
    show(domainScreen(top, rising, at), [rising]);
    return;
  }
  const overall = await risingList(OVERALL, at, signal);
  // A past day is computed, and its stories need not wait for every domain's lists.
  if (at) show(overview(overall, null, null, at), [overall]);
  const risings = await get("rising", { at, limit: TERMS_AT_A_GLANCE }, signal);
  const tops = await get("top", { at, limit: TERMS_AT_A_GLANCE }, signal);
  show(overview(overall, tops, risings, at), [overall, ...risings]);
}

function overview(overall, tops, risings, day) {
  const featured = overall.terms.slice(0, STORIES_FEATURED);
  const others = overall.terms.slice(STORIES_FEATURED, STORIES_LISTED);
  const risingIn = new Map(risings?.map((list) => [list.domain, list]));
  return [
    title("All domains", day),
    h("section.rising", {},
      heading("Rising", overall),
      note(overall) ?? h("ol.stories", {}, featured.map((entry) => story(overall, entry))),
      others.length > 0 && h("p.chips", {}, h("span.quiet", {}, "Also rising"),
        others.map((entry) => termLink("a.chip", overall, entry, words(entry.term))))),
    h("section", {},
      h("header.heading", {}, h("h2", {}, "By domain")),
      tops
        ? h("div.cards", {}, tops.toSorted(busiestFirst).map((top) => card(top, risingIn.get(top.domain))))
        : h("p.note", { role: "progressbar" }, "Scoring each domain for this day…")),
  ];
}

const busiestFirst = (a, b) => b.documents - a.documents;

function story(list, entry) {
  const [headline] = entry.headlines;
  return h("li", {},
    termLink("a.story", list, entry,
      h("div.lead", {},
        h("div", {},
          h("h3", {}, words(entry.term), movement(list, entry)),
          h("p.figures", {}, h("b", {}, counted(entry.documents, "document")), ` · ${usually(entry)}`)),
        spark(list, entry)),
      headline && h("p.headline", {}, words(headline.title)),
      related(entry)));
}

function card(top, rising) {
  const column = (name, list) =>
    h(`div.${list.kind}`, {},
      h("h4", {}, name),
      note(list) ?? h("ol", {}, list.terms.map((entry) =>
        h("li", {}, termLink("a.brief", list, entry, words(entry.term), spark(list, entry))))));
  return h("article.card", {},
    h("a.head", { href: href({ domain: top.domain }), "data-key": `card ${top.domain}` },
      h("h3", {}, words(top.domain)),
      h("span.quiet", {}, `${counted(top.documents, "document")} ›`)),
    column("Top", top),
    rising && column("Rising", rising));
}

function domainScreen(top, rising, day) {
  const table = (name, list) =>
    h(`section.${list.kind}`, {},
      heading(name, list),
      note(list) ?? h("div.table", {},
        h("div.row.labels", { "aria-hidden": "true" },
          ["#", "Term", "15 days", "Documents"].map((label) => h("span", {}, label))),
        h("ol", {}, list.terms.map((entry) => h("li", {}, row(list, entry))))));
  return [
    title(words(top.domain), day),
    h("div.pair", {}, table("Rising", rising), table("Top", top)),
  ];
}

function row(list, entry) {
  const [headline] = entry.headlines;
  return termLink("a.row", list, entry,
    h("span.quiet", {}, entry.rank),
    h("div", {},
      h("p.name", {}, words(entry.term), movement(list, entry)),
      headline && h("p.headline", {}, words(headline.title)),
      related(entry)),
    spark(list, entry),
    h("span.count", {}, number(entry.documents),
      entry.expected !== null && h("small", {}, usually(entry))));
}

const title = (name, day) =>
  h("h1", {}, name, h("span.quiet", {}, day ? fullDayName(day) : "Latest"));

const heading = (name, list) =>
  h("header.heading", {},
    h("h2", {}, name),
    h("p.quiet", {}, `${counted(list.documents, "document")} · ${period(list)}`));

const note = (list) => (list.note ? h("p.note", {}, sentence(list.note)) : null);

const related = (entry) =>
  entry.related.length > 0 && h("p.related", {}, words(entry.related.join(" · ")));

const spark = (list, entry) =>
  h("span.spark", { "data-domain": list.domain, "data-term": entry.term, "aria-hidden": "true" });

export const usually = ({ expected }) =>
  `usually ${expected < 1 ? "under 1" : number(Math.round(expected))}`;

function termLink(selector, list, entry, ...content) {
  const within = list.domain === OVERALL ? null : list.domain;
  return h(selector, {
    href: href({ term: entry.term, within }),
    "data-key": `${list.kind} ${list.domain} ${entry.term}`,
    "data-term-link": "",
  }, content);
}

function movement(list, { rank, previous_rank: before }) {
  // A first or a computed list has nothing before it, and not every term in it is news.
  if (list.terms.every((entry) => entry.previous_rank === null) || before === rank) return null;
  if (before === null) return h("span.move.new", {}, "new");
  const [direction, arrow] = before > rank ? ["up", "▲"] : ["down", "▼"];
  return h(`span.move.${direction}`, { title: `Was number ${before}` },
    `${arrow} ${Math.abs(before - rank)}`);
}
