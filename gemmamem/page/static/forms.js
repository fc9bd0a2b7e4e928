// Sends a form, and readies it for its next use.

import { all, one, textFields } from "./dom.js";
import { closeEditor, closeErasedEditors, keepEditing } from "./editors.js";
import { clearErrors, showError } from "./fields.js";
import { clearHint, hintSoon } from "./hints.js";
import { refresh, showOffline } from "./lists.js";
import { Notice, confirmed } from "./notices.js";
import { standing, ticked, untick } from "./selection.js";
import { ask } from "./server.js";

const snapshot = (form) => textFields(form).map((field) => field.value);
const hasChanged = (form, sent) => snapshot(form).some((value, n) => value !== sent[n]);
const sending = new WeakSet();
const toSendAgain = new WeakSet();

export async function send(form, button) {
  if (sending.has(form)) {
    if (!button || button.matches(".solid")) toSendAgain.add(form);
    return;
  }
  const path = button?.getAttribute("formaction") ?? form.getAttribute("action");
  const body = new FormData(form, button);
  const refs = form.id === "selection" ? ticked() : [];
  if (refs.length) body.set("refs", refs.join(" "));
  const sent = snapshot(form);
  const isInNotice = form.closest("#notice");
  const notice = new Notice();
  sending.add(form);
  toSendAgain.delete(form);
  form.setAttribute("aria-busy", "true");
  let done = null;
  try {
    done = await askAndConfirm(path, body);
    if (done) finish(form, sent, notice.show(done.html).dataset.saved);
    else notice.cancel();
  } catch (problem) {
    if (problem.isUnsure) problem.message += " This may not have been done.";
    if (showError(form, problem)) notice.close();
    else notice.fail(problem.message, isInNotice && problem.mayPass && form);
  }
  form.removeAttribute("aria-busy");
  if (done) untick(refs);
  if (textFields(form).length) sending.delete(form); // Any other stays blocked until its row has gone.
  if (done && toSendAgain.has(form) && form.isConnected && hasUnsent(form)) return send(form);
  await refresh().catch(showOffline);
  if (done) await closeErasedEditors(done.erasedIds).catch(showOffline);
  if (!form.ariaBusy) sending.delete(form);
}

const hasUnsent = (form) => form.matches(".editor") || form.elements.text?.value;

// Resolves to {html, erasedIds}, or to null if the server asks a question and the answer is no.
async function askAndConfirm(path, body, erasedIds = []) {
  try {
    return { html: await ask(path, body), erasedIds };
  } catch (problem) {
    if (!problem.question) throw problem;
    if (!(await confirmed(problem))) return null;
    body.set("sure", problem.question.yes);
    return askAndConfirm(path, body, problem.question.ids);
  }
}

export async function download(link) {
  const notice = new Notice();
  await ask(link.href).then(
    (html) => notice.show(html),
    (problem) => notice.fail(`Nothing was exported. ${problem.message}`),
  );
}

// Readies a form for its next use. What was typed while the request was under way stays.
function finish(form, sent, savedRef) {
  if (!form.isConnected) return;
  clearErrors(form);
  for (const way of all("[data-offer]", form)) way.hidden = true;
  if (form.matches(".editor")) {
    return hasChanged(form, sent) ? keepEditing(form, sent, savedRef) : closeEditor(form);
  }
  // A correction goes to the place that the form named while it was typed.
  if (form.id === "add") unpick(form, { keepPlace: hasChanged(form, sent) });
  if (hasChanged(form, sent)) return;
  // Add's destination stays in view, beside its button. No other outlasts its use.
  const place = form.id === "add" && form.elements.place?.value;
  form.reset();
  if (place) form.elements.place.value = place;
  clearHint(form);
  one("textarea", form)?.focus();
}

// Replacing a memory that the person has picked

let placeBeforePick;

export async function pick() {
  const [ref] = ticked();
  const memory = (await standing([ref]))[ref];
  const form = one("#add");
  unpick(form);
  untick([ref]);
  form.elements.picked.value = ref;
  if (form.elements.place && memory) {
    placeBeforePick = form.elements.place.value;
    form.elements.place.value = memory.place;
  }
  one(".solid", form).textContent = "Replace";
  form.elements.text.focus();
  hintSoon(form);
}

export function unpick(form, { keepPlace = false } = {}) {
  if (!form.elements.picked.value) return;
  form.elements.picked.value = "";
  if (placeBeforePick && !keepPlace) form.elements.place.value = placeBeforePick;
  placeBeforePick = null;
  one(".solid", form).textContent = "Add";
  hintSoon(form);
}
