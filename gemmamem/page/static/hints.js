// Shows what a form would do: similar memories, an import's preview, or what an agent is told.

import { one, settled } from "./dom.js";
import { showError } from "./fields.js";
import { ask } from "./server.js";

let hintings = 0;
const hints = new WeakMap();

export function clearHint(form) {
  hintings++;
  hints.delete(form);
  one("[data-result]", form)?.replaceChildren();
}

export const hintSoon = settled(async (form) => {
  const mine = ++hintings;
  try {
    const html = await ask(form.dataset.hints, new FormData(form));
    if (mine !== hintings || html === hints.get(form)) return;
    hints.set(form, html);
    one("[data-result]", form).innerHTML = html;
  } catch (problem) {
    if (mine === hintings && "explain" in form.dataset) showError(form, problem);
  }
});

export function renewHint() {
  const form = one("[data-hints]:has([data-result] *)");
  if (form) hintSoon(form);
}
