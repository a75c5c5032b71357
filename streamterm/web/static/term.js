// The panel that gives one term's evidence.

import { get } from "./api.js";
import { historyChart } from "./charts.js";
import { failure, h, marked, placeholder, redraw, webLink, words } from "./dom.js";
import {
  counted, fullDayName, fullMoment, moment, number, period, rounded, sentence,
} from "./format.js";
import { usually } from "./lists.js";
import { go, href, route } from "./route.js";

const panel = document.querySelector("#term");
const storySlot = h("div");
let loading = new AbortController();
let opener = null;
let storyShown = false;

panel.addEventListener("click", (event) => event.target === panel && panel.close());
panel.addEventListener("close", () => {
  if (panel.open) return; // the event comes late, and another term may be open by now
  if (route().term) go({});
  // The lists may have been redrawn since the link was followed.
  if (opener) document.querySelector(`[data-key="${CSS.escape(opener)}"]`)?.focus();
});

/** Opens, changes or closes the panel, to match the address. */
export async function showTerm(risingLists) {
  const { term, within, day } = route();
  loading.abort();
  if (!term) return panel.close();
  const { signal } = (loading = new AbortController());
  const body = h("div", {}, placeholder(3));
  storySlot.replaceChildren();
  storyShown = false;
  redraw(panel,
    h("div.sheet", {},
      h("header", {},
        h("div", {},
          h("h2", { id: "term-name" }, words(term)),
          h("p.quiet", {},
            within ? words(within) : "All domains",
            ` · ${day ? fullDayName(day) : "Latest"}`,
            within && [" · ", h("a.link", { href: href({ term }) }, "Show all domains")])),
        h("button.button.icon", { "aria-label": "Close", onclick: () => panel.close() }, "✕")),
      storySlot,
      body));
  showStory(risingLists);
  if (!panel.open) {
    opener = document.activeElement.dataset.key;
    panel.showModal();
  }
  panel.scrollTop = 0;
  panel.querySelector("button").focus({ preventScroll: true });
  try {
    redraw(body, evidence(await get("explain", { term, domain: within, at: day }, signal)));
  } catch (error) {
    if (!signal.aborted) redraw(body, failure(error, () => showTerm(risingLists)));
  }
}

/** If the open term leads a rising story, shows its headlines. They then stay still to be read. */
export function showStory(risingLists) {
  const { term, within } = route();
  const entry = risingLists
    .find((list) => list.domain === (within ?? "*"))
    ?.terms.find((candidate) => candidate.term === term);
  if (!entry || storyShown) return;
  storyShown = true;
  redraw(storySlot,
    section("Why it is rising", `${counted(entry.documents, "document")}, ${usually(entry)}`,
      h("ul.documents.headlines", {}, entry.headlines.map((item) =>
        h("li", {}, webLink(item.url, marked(item.title, [term])), origin(item)))),
      entry.related.length > 0 && h("p.chips", {}, entry.related.map((other) =>
        h("a.chip", { href: href({ term: other, within }) }, words(other))))));
}

function evidence(found) {
  const spellings = Object.keys(found.spellings);
  const facts = [
    found.first_seen && ["First seen", fullMoment(found.first_seen)],
    spellings.length > 1 && ["Spellings", words(tally(Object.entries(found.spellings)))],
  ].filter(Boolean);
  return [
    found.why && h("p.why", {}, h("b", {}, "Not in a top list. "), sentence(found.why)),
    found.history?.documents.some(Boolean) &&
      section("History", "Documents that hold it", historyChart(found.history)),
    facts.length > 0 && definitions(facts),
    found.examples.length > 0 && section("In context", null,
      h("ul.documents.examples", {}, found.examples.map((item) => example(item, [found.term, ...spellings])))),
    found.domains.length > 0 && section("Counts and scores", period(found),
      h("div.standings", {},
        h("div.standing.labels", { "aria-hidden": "true" },
          ["Domain", "Top rank", "Documents", "Uses"].map((label) => h("span", {}, label))),
        found.domains.map(standing))),
  ];
}

function example(item, spellings) {
  const isTitle = item.sentence === item.title;
  const text = marked(item.sentence, spellings);
  return h("li", {},
    isTitle ? webLink(item.url, text) : [h("p", {}, text), h("p.cited", {}, webLink(item.url, words(item.title)))],
    origin(item));
}

function standing(found) {
  const scores = (values) =>
    words(Object.entries(values).map(([name, value]) => `${name}\u00a0${rounded(value)}`).join(" · "));
  const neighbours = (side, list) => list.length > 0 &&
    h("p.quiet", {}, `${side}: `, words(tally(list.map(({ word, count }) => [word, count]))));
  return h("details", {},
    h("summary.standing", {},
      h("span", {}, words(found.domain)),
      h("span", {}, found.rank ?? h("span.quiet", {}, found.reason)),
      h("span", {}, number(found.documents)),
      h("span", {}, number(found.count))),
    definitions([
      found.why && ["Not listed", sentence(found.why)],
      found.copies > 0 && ["Copies", `${number(found.copies)} more, not counted`],
      ["Blend", [h("b", {}, rounded(found.blend)), h("p.quiet", {}, scores(found.factors))]],
      found.rank_sum !== null && ["Rank sum", [
        h("b", {}, found.rank_sum.toFixed(4)),
        h("p.quiet", {}, `Against each domain, where ${number(found.candidates)} is best: `, scores(found.ranks)),
      ]],
      ["FLR", [
        h("b", {}, rounded(found.flr)),
        ` = LR ${rounded(found.lr)} × ${counted(found.on_its_own, "use")} on its own`,
        found.words.map(({ word, ln, rn, left, right }) => h("div.word", {},
          h("p", {}, words(word), ` · LN ${number(ln)} · RN ${number(rn)}`),
          neighbours("Before it", left),
          neighbours("After it", right))),
      ]],
    ].filter(Boolean)));
}

const section = (name, remark, ...content) =>
  h("section", {},
    h("header.heading", {}, h("h3", {}, name), remark && h("p.quiet", {}, remark)),
    content);

const definitions = (pairs) =>
  h("dl", {}, pairs.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));

const tally = (pairs) => pairs.map(([name, count]) => `${name}\u00a0(${number(count)})`).join(", ");

const origin = ({ domain, source, time }) =>
  h("p.origin", {}, [domain, source, time && moment(time)].filter(Boolean).map((part) => words(part)));
