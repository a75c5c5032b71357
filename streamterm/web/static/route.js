// What is on show lives in the address, so that Back, reloading and sharing a link all work.

const NO_PANEL = { term: null, forms: null, within: null, story: null, range: null };

/**
 * `view`, `domain`, `day` and a brief's `period` are the screen. `term` is the open panel, with the
 * other `forms` of its line, one a line, the domain that it is `within`, the id of its `story`, and
 * the `range` of its history.
 */
export function route() {
  const given = new URLSearchParams(location.hash.slice(1));
  const read = (name) => given.get(name) || null;
  const oneOf = (name, ...values) => (values.includes(read(name)) ? read(name) : null);
  const isDay = /^\d{4}-\d\d-\d\d$/.test(read("day")) && !Number.isNaN(Date.parse(read("day")));
  return {
    view: oneOf("view", "brief", "watched"),
    domain: read("domain"),
    day: isDay ? read("day") : null,
    period: oneOf("period", "7d"),
    term: read("term")?.trim() || null,
    forms: read("forms"),
    within: read("within"),
    story: read("story"),
    range: oneOf("range", "24h", "7d", "30d", "all"),
  };
}

/** The address of this screen with `changes`, and with no panel unless they name a term. */
export function href(changes = {}) {
  const next = { ...route(), ...NO_PANEL, ...changes };
  return `#${new URLSearchParams(Object.entries(next).filter(([, value]) => value))}`;
}

/** An open panel has one entry in the browser's history, whatever is done inside it. */
export function goTo(address) {
  // Setting an empty `location.hash` would scroll to the top.
  history[route().term ? "replaceState" : "pushState"](null, "", address);
  dispatchEvent(new HashChangeEvent("hashchange"));
}

export const go = (changes) => goTo(href(changes));

/** Changes the address, and keeps the panel open. */
export const amend = (changes) => go({ ...route(), ...changes });
