// The brief, which is made to be printed, and the watched names.

import { download, get } from "./api.js";
import { sparkline } from "./charts.js";
import { h, message, switches, webLink, words } from "./dom.js";
import { counted, dayBefore, fullDayName, number, period, sentence } from "./format.js";
import { figures, forms, title } from "./lists.js";
import { go, href, route } from "./route.js";

const HEADLINES_SHOWN = 2;
const FILES = [["html", "html", "HTML"], ["markdown", "md", "Markdown"], ["csv", "csv", "CSV"]];

export async function loadBrief({ domain, day, period: window }, signal, show) {
  const query = { domain, at: day, window };
  const brief = await get("brief", query, signal);
  const last = brief.end && dayBefore(brief.end);
  const problem = h("p.error", { role: "alert" });
  const save = (format, suffix) => download("brief", { ...query, format }, `brief-${last}.${suffix}`)
    .then(() => problem.replaceChildren(), (error) => problem.replaceChildren(error.message));
  show(h("article.brief", {},
    h("h1", {}, last ? `Brief for ${fullDayName(last)}` : "Brief"),
    h("p.quiet", {}, `${counted(brief.documents, "document")} in `, words(domain ?? "all domains"), ` · ${period(brief)}`),
    h("div.tools", {},
      switches("Period", { "24h": "Day", "7d": "Week" }, window ?? "24h", (value) => go({ period: value === "7d" && value })),
      h("button.button", { onclick: () => print() }, "Print"),
      h("span.quiet", {}, "Save as"),
      FILES.map(([format, suffix, name]) => h("button.button", { onclick: () => save(format, suffix) }, name)),
      problem),
    section("New", [
      (brief.note || !brief.new.length) && h("p.note", {}, sentence(brief.note ?? "no new story stands out")),
      brief.new.map(item),
    ]),
    section("Going on", brief.continuing.map(item)),
    section("Faded", brief.faded.map((story) => h("p.line", {},
      termLink(story), h("span.quiet", {}, ` fell from ${counted(story.before, "document")} to ${number(story.documents)}`)))),
    section("Watched names", names(brief.watched)),
    section("Top terms", brief.tops.map(({ domain: name, entered, left }) => h("p.line", {},
      h("b", {}, words(name)),
      Object.entries({ in: entered, out: left }).map(([side, terms]) => terms.length > 0 &&
        [h("span.quiet", {}, ` · ${side}: `), words(terms.join(", "))]))))));
}

export async function loadWatched({ domain, day }, signal, show) {
  const watched = await get("watched", { domain, at: day }, signal);
  if (!watched.length) {
    return show(message("No names are watched",
      "Put your clients and rivals in a file, one a line, and start the page with ",
      h("code", {}, "--watchlist FILE"), ". They are followed at once, and over the past."));
  }
  show([
    title(domain ? ["Watched names in ", words(domain)].map((part) => h("span", {}, part)) : "Watched names", day),
    h("p.quiet", {}, `Documents of ${day ? "that day" : "the last 24 hours"}, copies included, and the 15 days up to it.`),
    h("div.names", {}, names(watched)),
  ]);
}

function names(watched) {
  const { mentioned = [], silent } = Object.groupBy(watched, (name) => (name.documents ? "mentioned" : "silent"));
  const rest = silent && h("p.chips", {}, h("span.quiet", {}, "In no stored text"), silent.map((name) => termLink(name, "a.chip")));
  return [...mentioned.map(item), ...(rest ? [rest] : [])];
}

const section = (name, content) => content.length > 0 && h("section", {}, h("h2", {}, name), content);

/** A story or a watched name, with its figures, outlets and headlines. */
function item(found) {
  const outlets = found.outlets.join(", ") + (found.sources > found.outlets.length ? ", …" : "");
  return h("div.item", {},
    h("div.lead", {},
      h("div", {},
        h("h3", {}, termLink(found), forms(found), found.spike && h("span.move.new", {}, "spike")),
        figures(found, `${number(found.before)} in the period before`)),
      found.history && h("span.spark", { "aria-hidden": "true" }, sparkline(found.history))),
    h("ul", {}, found.headlines.slice(0, HEADLINES_SHOWN).map(({ url, title: text, source, language }) =>
      h("li", {}, webLink(url, words(text, language)), source && h("span.origin", {}, " ", words(source))))),
    h("p.origin", {}, [outlets, found.related?.length && `with ${found.related.slice(0, 4).join(", ")}`]
      .filter(Boolean).map((part) => words(part))));
}

const termLink = ({ term, language }, selector = "a.term") =>
  h(selector, { href: href({ term, within: route().domain }), "data-key": `item ${term}`, "data-term-link": "" },
    words(term, language));
