// The server renders everything. This module hands the person's clicks and keys to the others.

import { ignoreSecondClicks } from "./clicks.js";
import { all, element, hasTyping, one } from "./dom.js";
import { closeEditor, openEditor } from "./editors.js";
import { clearErrors, toggle } from "./fields.js";
import * as forms from "./forms.js";
import { clearHint, hintSoon, renewHint } from "./hints.js";
import { filter, pollSoon, refreshSoon, showOffline } from "./lists.js";
import * as selection from "./selection.js";
import { ask, confirmSignIn, isOwner, opened, storeAddress } from "./server.js";

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method === "dialog") return;
  event.preventDefault();
  if ("filters" in form.dataset) filter(form);
  else if (form.dataset.hints && !form.hasAttribute("action")) hintSoon(form);
  else forms.send(form, event.submitter);
});

document.addEventListener("input", ({ target }) => {
  const form = target.form;
  if (target.dataset.tick) selection.tick([target], target.checked);
  if ("all" in target.dataset) selection.tick(all("[data-tick]", target.closest("section")), target.checked);
  if (form && "filters" in form.dataset) filter(form);
  if (form?.dataset.hints) {
    if ("explain" in form.dataset) {
      clearErrors(form);
      clearHint(form);
    }
    hintSoon(form);
  }
});

// What a button does, by the name of its data attribute.
const BUTTONS = {
  edit: openEditor,
  cancel: (button) => closeEditor(button.form),
  dismiss: (button) => button.closest(".notice").remove(),
  pick: () => forms.pick().catch(showOffline),
  unpick: (button) => forms.unpick(button.form),
  untick: () => selection.untick(selection.ticked()),
  toActions: () => one("#selection").focus(),
  more(button) {
    opened.push(button.dataset.more);
    if (button.closest("[data-result]")) renewHint();
    else refreshSoon();
  },
};

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[download]");
  if (link) {
    event.preventDefault();
    forms.download(link);
  }
  const button = event.target.closest("button");
  for (const name in button?.dataset) BUTTONS[name]?.(button);
  if (button?.hasAttribute("aria-controls")) toggle(button, button.ariaExpanded !== "true");
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  // Safari marks the Enter that accepts an input method's word only by this code.
  if (event.isComposing || event.keyCode === 229) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "Escape" && target.closest(".editor")) return closeEditor(target.form);
  // The browser would press the form's first button, whatever that does.
  if (key === "Enter" && (event.repeat || target.matches("[type=checkbox]"))) return event.preventDefault();
  if (key === "Enter" && target.matches("textarea") && !event.shiftKey) {
    event.preventDefault();
    return target.form.requestSubmit();
  }
  if (target.matches("textarea, select, input:not([type=checkbox]), dialog *")) return;
  if (key === "/" && one("#search")) {
    event.preventDefault();
    one("#search").select();
    one("#search").focus();
  }
  if (key === "u" && !event.repeat) all("#notice [aria-keyshortcuts=u]").at(-1)?.click();
});

document.addEventListener("refreshed", ({ detail }) => {
  selection.showTicks();
  if (detail.hasChanged) selection.dropOutdated().catch(showOffline);
  if (detail.hasChanged || one("[data-recheck]")) renewHint();
});

function restoreTicks() {
  selection.loadTicks();
  selection.dropOutdated().catch(showOffline);
}

// Back may bring the page from the browser's memory, without asking the server.
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  restoreTicks();
  for (const form of all("[action=import], [action=clear]")) {
    form.reset();
    clearHint(form);
  }
  if (!isOwner) confirmSignIn().then(() => (document.body.hidden = false), () => location.reload());
});

// The browser asks before a link or a reload drops unsaved text. It must not ask, and so offer to
// stay, in a tab that is hidden because its user has gone.
addEventListener("beforeunload", (event) => {
  if (!document.body.hidden && all("#add, .editor").some(hasTyping)) event.preventDefault();
});

if (!isOwner) {
  // Another tab has signed in or out. A tab in the background does not poll.
  addEventListener("storage", () => confirmSignIn().catch(showOffline));
  addEventListener("pagehide", () => (document.body.hidden = true));
}

for (const slow of all("[data-load]")) {
  ask(slow.dataset.load).then(
    (html) => (slow.innerHTML = html),
    (problem) => slow.replaceChildren(element("p", "error", problem.message)),
  );
}
ignoreSecondClicks();
restoreTicks();
pollSoon();
storeAddress();
