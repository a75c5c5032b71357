// What is on show lives in the address, so that Back, reloading and sharing a link all work.

/** `domain` is the page; `term` is the open panel, and `within` the domain that it is about. */
export function route() {
  const given = new URLSearchParams(location.hash.slice(1));
  const read = (name) => given.get(name) || null;
  const isDay = /^\d{4}-\d\d-\d\d$/.test(read("day")) && Date.parse(read("day")) > 0;
  return {
    domain: read("domain"),
    day: isDay ? read("day") : null,
    term: read("term"),
    within: read("within"),
  };
}

/** The address of this page with `changes`, and with no panel unless they name a term. */
export function href(changes = {}) {
  const next = { ...route(), term: null, within: null, ...changes };
  return `#${new URLSearchParams(Object.entries(next).filter(([, value]) => value))}`;
}

export function go(changes) {
  // Setting an empty `location.hash` would scroll to the top.
  history.pushState(null, "", href(changes));
  dispatchEvent(new HashChangeEvent("hashchange"));
}
