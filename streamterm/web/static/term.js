// The panel that gives one term's evidence.

import { get } from "./api.js";
import { hostOf, loadCoverage, origin, rangeSwitch, usualRange } from "./coverage.js";
import { failure, h, marked, placeholder, redraw, webLink, words } from "./dom.js";
import {
  counted, fullDayName, fullMoment, number, period, rounded,
} from "./format.js";
import { figures } from "./lists.js";
import { amend, go, goTo, href, route } from "./route.js";

const panel = document.querySelector("#term");
const [head, storySlot, rangeSlot, coverageSlot, listsSlot] =
  ["header", "div", "header.heading", "div", "div"].map((tag) => h(tag));
const failed = new Map();
let loading = new AbortController();
let shown = {};
let opener = null;
let screenBefore = null;
let storyShown = false;

panel.append(h("div.sheet", {}, head, storySlot, h("section", {}, rangeSlot, coverageSlot), listsSlot));
panel.addEventListener("click", (event) => {
  if (event.target === panel) return panel.close();
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  goTo(link.getAttribute("href"));
});
panel.addEventListener("close", () => {
  if (panel.open) return; // the event comes late, and another term may be open by now
  // The panel's entry leaves the history, so that Back does not open it again.
  if (route().term && href() === screenBefore) history.back();
  else if (route().term) go({});
  // The lists may have been redrawn since the link was followed.
  if (opener) document.querySelector(`[data-key="${CSS.escape(opener)}"]`)?.focus();
});

/** Opens, changes or closes the panel, to match the address. */
export async function showTerm(lists, status) {
  const { term, within, day } = route();
  const [before, range] = [shown, route().range ?? usualRange(status.documents)];
  shown = { term, within, day };
  loading.abort();
  failed.clear();
  listsSlot.ariaBusy = null;
  if (!term) {
    screenBefore = href();
    return panel.close();
  }
  const { signal } = (loading = new AbortController());
  const isSameTerm = before.term === term && before.within === within;
  const isSameDay = isSameTerm && before.day === day;
  redraw(head,
    h("div", {},
      h("h2", { id: "term-name" }, words(term)),
      h("p.quiet", {},
        within ? words(within) : "All domains",
        ` · ${day ? fullDayName(day) : "Latest"}`,
        within && [" · ", h("button.link", { onclick: () => amend({ within: null, story: null }) }, "Show all domains")])),
    h("button.button.icon", { "aria-label": "Close", "data-key": "close", onclick: () => panel.close() }, "✕"));
  redraw(rangeSlot, h("h3", {}, "Coverage"), rangeSwitch(range));
  if (!isSameDay) {
    [storySlot, listsSlot].forEach((slot) => slot.replaceChildren());
    storyShown = false;
  }
  if (!panel.open) {
    opener = document.activeElement.dataset.key;
    panel.showModal();
  }
  if (!isSameTerm) {
    redraw(coverageSlot, placeholder(3));
    panel.scrollTop = 0;
    head.querySelector(".icon").focus({ preventScroll: true });
  }
  showStory(lists);
  // A line of a list counts its other forms too, so its panel does.
  await attempt(coverageSlot, () => loadCoverage(range, route().forms?.split("\n"), signal, attempt));
  if (coverageSlot.querySelector(".refused")) return;
  if (!signal.aborted && !listsSlot.querySelector("dl")) await attempt(listsSlot, () => loadStandings(false));
}

/** Fills `slot` with what `load` returns. What failed for want of a server is tried again later. */
async function attempt(slot, load) {
  const { signal } = loading;
  const retry = () => attempt(slot, load);
  failed.delete(slot);
  slot.ariaBusy = "true";
  const content = await load().catch((error) => {
    if (error.status !== 400 && !signal.aborted) failed.set(slot, retry);
    return failure(error, retry);
  });
  if (signal.aborted) return;
  slot.ariaBusy = null;
  redraw(slot, content);
}

/** To be called when the server answers. */
export function mendPanel() {
  for (const retry of [...failed.values()]) retry();
}

/** If the open term leads a rising story, shows its headlines. They then stay still to be read. */
export function showStory(lists) {
  const { term, within, story } = route();
  const entries = lists.find((list) => list.kind === "rising" && list.domain === (within ?? "*"))?.terms;
  // A bookmarked story may have been renamed since.
  const entry = entries?.find((one) => one.term === term) ?? entries?.find((one) => story && one.story === story);
  if (!term || !entry || storyShown) return;
  storyShown = true;
  const first = h("p.first");
  const others = [entry.term, ...entry.forms, ...entry.related].filter((other) => other !== term);
  redraw(storySlot,
    h("section", {},
      h("header.heading", {}, h("h3", {}, `Rising, number ${entry.rank}`), figures(entry)),
      h("ul.documents.headlines", {}, entry.headlines.map((item) =>
        h("li", {}, webLink(item.url, marked(item.title, [entry.term, ...entry.forms], item.language)), origin(item)))),
      first,
      others.length > 0 && h("p.chips", {}, others.map(chip))));
  get("story", { id: entry.story }).then(({ documents }) => {
    const outlets = (items) => [...new Set(items.map(({ source, url }) => source ?? hostOf(url)).filter(Boolean))];
    const earliest = outlets(documents.filter(({ time }) => time === documents[0].time));
    if (!earliest.length || earliest.length === outlets(documents).length) return;
    redraw(first, "First with this story: ", h("b", {}, words(earliest.join(", "))), `, ${fullMoment(documents[0].time)}`);
  }, () => first.remove());
}

const chip = (term) => h("a.chip", { href: href({ term, within: route().within }) }, words(term));

async function loadStandings(ranks) {
  const { term, within, day } = route();
  const found = await get("explain", { term, domain: within, at: day, ranks }, loading.signal);
  const places = (lines) => words(lines.join("; "));
  const tops = found.domains.filter(({ rank }) => rank).toSorted((a, b) => a.rank - b.rank);
  const facts = [
    found.rising.length > 0 && ["Rising", places(found.rising.map(({ rank, domain, term: story }) =>
      `number ${rank} in ${domain === "*" ? "all domains" : domain}${story === found.term ? "" : `, under ${story}`}`))],
    found.why_not_rising && ["Not rising", words(found.why_not_rising)],
    tops.length > 0 && ["Top", places(tops.map(({ rank, domain }) => `number ${rank} in ${domain}`))],
    found.why && ["Not listed", words(found.why)],
    found.suggestions.length > 0 && ["Did you mean", h("p.chips", {}, found.suggestions.map(chip))],
    found.first_seen && ["First seen", fullMoment(found.first_seen)],
    found.kept_since && ["Kept since", `${fullMoment(found.kept_since)}. Earlier documents have expired.`],
    Object.keys(found.spellings).length > 1 && ["Spellings", words(tally(Object.entries(found.spellings)))],
  ].filter(Boolean);
  const askForRanks = () => attempt(listsSlot, () => loadStandings(true));
  return section("In the lists", period(found),
    definitions(facts),
    found.domains.length > 0 && h("div.standings", {},
      h("div.standing.labels", { "aria-hidden": "true" },
        ["Domain", "Top rank", "Documents", "Uses"].map((label) => h("span", {}, label))),
      found.domains.map((one, place) => standing(one, ranks && place === 0)),
      !ranks && h("button.link", { onclick: askForRanks }, "Rank it against each other domain")));
}

function standing(found, isOpen) {
  const scores = (values) =>
    words(Object.entries(values).map(([name, value]) => `${name}\u00a0${rounded(value)}`).join(" · "));
  const neighbours = (side, list) => list.length > 0 &&
    h("p.quiet", {}, `${side}: `, words(tally(list.map(({ word, count }) => [word, count]))));
  return h("details", { open: isOpen && "" },
    h("summary.standing", {},
      h("span", {}, words(found.domain)),
      h("span", {}, found.rank ?? h("span.quiet", {}, found.reason)),
      h("span", {}, number(found.documents)),
      h("span", {}, number(found.count))),
    definitions([
      found.why && ["Not listed", words(found.why)],
      found.forms.length > 0 && ["Counted with", words(found.forms.join(", "))],
      found.copies > 0 && ["Copies", `${number(found.copies)} more, not counted`],
      ["Blend", [h("b", {}, rounded(found.blend)), h("p.quiet", {}, scores(found.factors))]],
      found.rank_sum !== null && ["Rank sum", [
        h("b", {}, found.rank_sum.toFixed(4)),
        found.candidates > 0 &&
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
