// Keeps the page in step with its address and with the server.

import { forgetPastDays, get, hasToken, setToken, whenIdle } from "./api.js";
import { drawSparklines } from "./charts.js";
import { loadDays, setLead, showDays } from "./days.js";
import { failure, h, message, placeholder, redraw, words } from "./dom.js";
import { fullMoment, setTimeZone } from "./format.js";
import { onShortcut } from "./keys.js";
import { loadScreen } from "./lists.js";
import { go, href, route } from "./route.js";
import { showStory, showTerm } from "./term.js";

const POLL_MS = 2000;
const PATIENCE_MS = 10_000;
const STALE_MS = 3 * 3_600_000;
const $ = (selector) => document.querySelector(selector);

let status = null;
let screen = { key: null, risingLists: [], failed: false, loading: new AbortController() };

const screenKey = () => JSON.stringify([route().domain, route().day]);

async function showScreen() {
  const { domain, day } = route();
  const isRefresh = screen.key === screenKey();
  screen.loading.abort();
  const loading = new AbortController();
  screen = { key: screenKey(), risingLists: isRefresh ? screen.risingLists : [], failed: false, loading };
  document.title = [domain, day, "streamterm"].filter(Boolean).join(" · ");
  showDomains();
  if (!status.domains.length) {
    return redraw($("main"), message("No lists yet",
      "They will appear here once documents are counted and scored. To try the sample, run ",
      h("code", {}, "streamterm feed --sample"), " on the same store."));
  }
  if (!isRefresh) {
    redraw($("main"), placeholder(6));
    scrollTo(0, 0);
  }
  try {
    await loadScreen({ domain, day }, loading.signal, (content, risingLists) => {
      screen.risingLists = risingLists;
      redraw($("main"), content);
      drawSparklines($("main"), day, loading.signal);
      setLead(risingLists[0], day);
      showStory(risingLists);
    });
  } catch (error) {
    if (loading.signal.aborted) return;
    screen.failed = error.status !== 400; // worth trying again without being asked
    if (!screen.failed || !screen.risingLists.length) redraw($("main"), failure(error, showScreen));
  }
}

function showDomains() {
  const link = (domain, name) => h("a", {
    href: href({ domain }),
    "data-key": `domain ${domain ?? "*"}`,
    "aria-current": domain === route().domain && "page",
  }, name);
  redraw($("#domains"), status.domains.length > 0 && [
    link(null, "All domains"),
    status.domains.map((domain) => link(domain, words(domain))),
    h("p.hints", {},
      h("span", {}, h("kbd", {}, "["), h("kbd", {}, "]"), " days"),
      h("span", {}, h("kbd", {}, "j"), h("kbd", {}, "k"), " terms"),
      h("span", {}, `Times in ${status.timezone}`)),
  ]);
}

function showState(state, notice = "") {
  // Setting the same text again would make a screen reader repeat it.
  if ($("#state").textContent === state && $("#notice").textContent === notice) return;
  document.body.dataset.state = $("#state").textContent = state;
  Object.assign($("#notice"), { textContent: notice, hidden: !notice });
}

function follow() {
  if (!status) return;
  if (screen.key !== screenKey()) {
    showScreen();
    showDays();
  }
  showTerm(screen.risingLists);
}

function accept(next) {
  const before = status;
  status = next;
  setTimeZone(status.timezone);
  if (status.end && Date.now() - Date.parse(status.end) > STALE_MS) {
    showState("Stale", `Nothing newer than ${fullMoment(status.end)} has been scored.`);
  } else {
    showState(status.domains.length ? "Live" : "Waiting");
  }
  const changed = status.revision !== before?.revision;
  if (changed) forgetPastDays();
  if (changed || screen.failed) whenIdle(loadDays);
  if (!before) follow();
  // A past day stays still while it is read.
  else if (screen.failed || (changed && !(route().day && before.domains.length))) showScreen();
}

async function poll() {
  try {
    // A tab in the background costs the server nothing.
    if (!document.hidden || !status) accept(await get("status", {}, AbortSignal.timeout(PATIENCE_MS)));
  } catch (error) {
    if (error.status === 401) {
      showState("Locked");
      $("#unlock .error").hidden = !hasToken();
      return $("#unlock").showModal(); // polling resumes with the next token
    }
    if (error.status === 400 && !status) {
      showState("Waiting"); // such as for a store that nothing has made yet
      redraw($("main"), message("No lists yet", error.message));
    } else {
      const kept = status ? " These lists may be out of date." : "";
      showState("Disconnected", `${error.message}${kept} Trying again…`);
    }
    screen.failed = true;
  }
  setTimeout(poll, POLL_MS);
}

$("#unlock form").addEventListener("submit", (event) => {
  event.preventDefault();
  setToken(event.target.token.value);
  event.target.reset();
  $("#unlock").close();
  poll();
});
$("#search").addEventListener("submit", (event) => {
  event.preventDefault();
  const term = event.target.term.value.trim();
  if (term) go({ term, within: route().domain });
});
$("#skip").addEventListener("click", () => $("main").focus());
$("#theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.setItem("theme", (style.colorScheme = isDark ? "light" : "dark"));
});
document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";
addEventListener("hashchange", follow);
addEventListener("keydown", onShortcut);
poll();
