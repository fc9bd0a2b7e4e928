// Ignores a second click on the same spot, which would hit whatever has slid under the pointer.

import { one } from "./dom.js";

const DOUBLE_CLICK_MS = 650;
const DOUBLE_CLICK_PX = 12;
// After a slow reply, an impatient click may come before the person has seen what moved.
const REACTION_MS = 500;

let lastClick = null;
let movedAt = -Infinity;

const isNear = (event) =>
  lastClick && Math.hypot(event.x - lastClick.x, event.y - lastClick.y) <= DOUBLE_CLICK_PX;
const isTooSoon = (event) =>
  event.timeStamp - lastClick.timeStamp < DOUBLE_CLICK_MS || performance.now() - movedAt < REACTION_MS;

function onClick(event) {
  if (!event.detail) return; // It came from a key.
  if (isNear(event) && isTooSoon(event)) {
    event.preventDefault();
    event.stopPropagation();
  } else {
    lastClick = event.target.closest("button:not([aria-controls]), a[download]") && event;
  }
}

export function ignoreSecondClicks() {
  const noteMove = () => (movedAt = performance.now());
  addEventListener("click", onClick, true);
  addEventListener("mousemove", (event) => isNear(event) || (lastClick = null));
  document.addEventListener("refreshed", ({ detail }) => detail.hasChanged && noteMove());
  new MutationObserver(noteMove).observe(one("#notice"), { childList: true });
}
