// Keeps the lists in step with the files. After each refresh, the document gets `refreshed`.

import { all, hasTyping, one, settled } from "./dom.js";
import { ask, at } from "./server.js";

const POLL_MS = 700;
// A screen with `data-recheck` shows more than the memories' version covers, such as imported
// files. It is fetched again after this long, or after ten times as long as that last took.
const RECHECK_MS = 2000;
let version = document.body.dataset.version;
let recheckAt = performance.now() + RECHECK_MS;

// A row whose memory is gone stays only for the sake of what the person has typed in it.
const keepsTyping = (node) => all(".editor", node).some(hasTyping);

// Brings `old` in line with `fresh`. What stays is not touched, so it keeps its focus.
function patch(old, fresh) {
  if (!fresh.children.length && !keepsTyping(old)) return old.replaceChildren(...fresh.childNodes);
  const spare = new Set(old.children);
  const wanted = [...fresh.children].map((child) => {
    const twin = [...spare].find((s) => (child.id ? s.id === child.id : s.isEqualNode(child)));
    if (!twin) return child;
    if (twin.open) child.open = true;
    if ("keyed" in child.dataset) patch(twin, child);
    else if (!twin.isEqualNode(child) && !twin.matches("option, :has(.editor)")) return child;
    spare.delete(twin);
    return twin;
  });
  for (const child of spare) {
    if (!keepsTyping(child)) child.remove();
    else if ("keyed" in child.dataset) patch(child, emptied(child));
  }
  let next = old.firstElementChild;
  for (const child of wanted) {
    while (spare.has(next)) next = next.nextElementSibling;
    if (child === next) next = next.nextElementSibling;
    else old.insertBefore(child, next);
  }
}

// A group that is gone stays for its open editor, with its heading and no other row.
function emptied(group) {
  const copy = group.cloneNode(true);
  for (const item of all("[data-item]", copy)) item.remove();
  return copy;
}

let refreshes = 0;

export async function refresh() {
  const mine = ++refreshes;
  const start = performance.now();
  const html = await ask(location.href).catch((problem) => {
    version = null; // The list may not fit the search now, so the next poll fetches it again.
    throw problem;
  });
  const page = new DOMParser().parseFromString(html, "text/html");
  recheckAt = performance.now() + Math.max(RECHECK_MS, 10 * (performance.now() - start));
  if (mine !== refreshes) return;
  const position = all("[data-item]").findIndex((item) => item.contains(document.activeElement));
  for (const region of all("[data-live]")) patch(region, page.getElementById(region.id));
  const hasChanged = version !== page.body.dataset.version;
  version = page.body.dataset.version;
  document.dispatchEvent(new CustomEvent("refreshed", { detail: { hasChanged } }));
  if (position >= 0) refocus(position);
}

// When what had the focus is gone, the keyboard carries on from the same place in the list, but
// never on a button that changes something: a second Enter would act on the next memory.
function refocus(position) {
  if (document.activeElement !== document.body) return;
  const items = all("[data-item]");
  const item = items[Math.min(position, items.length - 1)];
  (item ? (one("[data-edit]", item) ?? item) : one("main")).focus({ preventScroll: true });
}

export function showOffline(problem) {
  const banner = one("#offline");
  banner.hidden = !problem;
  if (problem && banner.textContent !== problem.message) banner.textContent = problem.message;
}

async function poll() {
  try {
    const isDue = one("[data-recheck]") && performance.now() > recheckAt;
    if (!document.hidden && (isDue || (await ask("version")) !== version)) await refresh();
    showOffline(null);
  } catch (problem) {
    showOffline(problem);
  }
  pollSoon();
}

export const pollSoon = () => setTimeout(poll, POLL_MS);
export const refreshSoon = settled(() => refresh().catch(showOffline));

export function filter(form) {
  const url = new URL(location.href);
  const chosen = [...new FormData(form)].filter(([, value]) => value);
  url.search = new URLSearchParams([["at", at], ...chosen]);
  history.replaceState(null, "", url);
  refreshSoon();
}
