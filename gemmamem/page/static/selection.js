// The ticked memories. A tick belongs to a memory, never to a row, so it outlasts a search, another
// page and Back. It is kept by the memory's reference, which holds no text.

import { all, one } from "./dom.js";
import { ask, at } from "./server.js";

const bar = one("#selection");
const ticks = new Map(); // By reference: {archived}.

export const ticked = () => [...ticks.keys()];

export function loadTicks() {
  const stored = JSON.parse(sessionStorage?.getItem("ticks") ?? "{}");
  ticks.clear();
  for (const [ref, memory] of stored.at === at ? stored.ticks : []) ticks.set(ref, memory);
  showTicks();
}

function save() {
  if (ticks.size) sessionStorage?.setItem("ticks", JSON.stringify({ at, ticks: [...ticks] }));
  else sessionStorage?.removeItem("ticks");
  showTicks();
}

export function tick(boxes, isOn) {
  for (const { dataset } of boxes) {
    if (isOn) ticks.set(dataset.tick, { archived: "archived" in dataset });
    else ticks.delete(dataset.tick);
  }
  save();
}

export function untick(refs) {
  for (const ref of refs) ticks.delete(ref);
  save();
}

// Resolves to {ref: {archived, place}} for those of the memories that have not changed.
export async function standing(refs) {
  const body = new FormData();
  body.set("refs", refs.join(" "));
  return refs.length ? JSON.parse(await ask("standing", body)) : {};
}

// Drops the ticks of memories that have changed or gone, and a notice's quotations of them.
export async function dropOutdated() {
  const quotes = all("#notice [data-quotes]");
  const refs = [...ticked(), ...quotes.map((quote) => quote.dataset.quotes)];
  const found = await standing(refs);
  for (const quote of quotes) if (!found[quote.dataset.quotes]) quote.remove();
  for (const empty of all("#notice form.wide:not(:has(.alike))")) empty.remove();
  untick(refs.filter((ref) => !found[ref]));
}

export function showTicks() {
  if (!bar) return;
  const boxes = all("[data-tick]");
  for (const box of boxes) box.checked = ticks.has(box.dataset.tick);
  for (const box of all("[data-all]")) {
    box.checked = !one("[data-tick]:not(:checked)", box.closest("section"));
  }
  const unseen = ticks.size - boxes.filter((box) => box.checked).length;
  const archived = [...ticks.values()].filter((memory) => memory.archived).length;
  if (!ticks.size && bar.contains(document.activeElement)) one("main").focus({ preventScroll: true });
  if (!ticks.size) bar.reset(); // No destination is left over for the next memories.
  bar.hidden = !ticks.size;
  one("#selected").textContent = `${ticks.size} selected${unseen ? `, ${unseen} not shown here` : ""}`;
  one("[data-pick]", bar).hidden = ticks.size !== 1;
  one("[formaction=archive]", bar).hidden = archived === ticks.size;
  one("[formaction=restore]", bar).hidden = !archived;
}
