// Sends forms, shows what a form would do, and opens and closes a memory's editor.

import { all, one, settled } from "./dom.js";
import { refresh, refreshSoon, showOffline } from "./lists.js";
import { Notice, confirmed, errorSaying } from "./notices.js";
import { standing, ticked, untick } from "./selection.js";
import { ask } from "./server.js";

// Errors beside a field

export function clearErrors(form) {
  for (const error of all(".error", form)) error.remove();
  for (const field of all("[aria-invalid]", form)) {
    field.removeAttribute("aria-invalid");
    field.removeAttribute("aria-describedby");
  }
}

// Shows the error in the form, and tells whether the form had a place for it.
function showError(form, { message, field, offer }) {
  clearErrors(form);
  const input = form.isConnected && (one(`[name="${field}"]:not([type=hidden])`, form) ?? one("textarea", form));
  if (!input) return false;
  const error = errorSaying(message);
  if (input.closest("#labels")) toggle(one("[aria-controls=labels]"), true);
  input.after(error);
  if (input.name === field) {
    input.setAttribute("aria-invalid", "true");
    input.setAttribute("aria-describedby", error.id);
    input.focus();
  }
  for (const way of all("[data-offer]", form)) way.hidden &&= way.dataset.offer !== offer;
  return true;
}

export function toggle(button, open) {
  button.setAttribute("aria-expanded", open);
  document.getElementById(button.getAttribute("aria-controls")).hidden = !open;
}

// Sending

const typedIn = (form) => all("textarea, input:not([type])", form);
const snapshot = (form) => typedIn(form).map((field) => field.value);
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
  let isDone = false;
  try {
    const html = await askAndConfirm(path, body);
    isDone = html !== null;
    if (isDone) finish(form, sent, notice.show(html).dataset.saved);
    else notice.cancel();
  } catch (problem) {
    if (problem.isUnsure) problem.message += " This may not have been done.";
    if (showError(form, problem)) notice.close();
    else notice.fail(problem.message, isInNotice && problem.isUnsure && form);
  }
  form.removeAttribute("aria-busy");
  if (isDone) untick(refs);
  if (typedIn(form).length) sending.delete(form); // Any other stays blocked until its row has gone.
  if (isDone && toSendAgain.has(form) && form.isConnected && hasUnsent(form)) return send(form);
  await refresh().catch(showOffline);
  if (isDone && body.has("sure")) await closeErasedEditors().catch(showOffline);
  if (!form.ariaBusy) sending.delete(form);
}

const hasUnsent = (form) => form.matches(".editor") || form.elements.text?.value;

// Resolves to the reply, or to null if the server asks a question and the answer is no.
async function askAndConfirm(path, body) {
  try {
    return await ask(path, body);
  } catch (problem) {
    if (!problem.question) throw problem;
    if (!(await confirmed(problem))) return null;
    body.set("sure", problem.question.yes);
    return askAndConfirm(path, body);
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
  clearErrors(form);
  for (const way of all("[data-offer]", form)) way.hidden = true;
  if (form.matches(".editor")) {
    return hasChanged(form, sent) ? keepEditing(form, sent, savedRef) : closeEditor(form);
  }
  if (form.id === "add") unpick(form);
  if (hasChanged(form, sent)) return;
  // Add's destination stays in view, beside its button. No other outlasts its use.
  const place = form.id === "add" && form.elements.place?.value;
  form.reset();
  if (place) form.elements.place.value = place;
  clearHint(form);
  one("textarea", form)?.focus();
}

// What a form would do: similar memories, an import's preview, or what an agent is told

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

export function unpick(form) {
  if (!form.elements.picked.value) return;
  form.elements.picked.value = "";
  if (placeBeforePick) form.elements.place.value = placeBeforePick;
  one(".solid", form).textContent = "Add";
  hintSoon(form);
}

// Editing

export async function openEditor(button) {
  const row = button.closest("li");
  try {
    const html = await ask(`editor?ref=${button.dataset.edit}`);
    if (!one(".editor", row)) row.insertAdjacentHTML("beforeend", html);
    const text = one("textarea", row);
    text.focus();
    text.setSelectionRange(text.value.length, text.value.length);
  } catch (problem) {
    new Notice().fail(problem.message);
  }
}

export function closeEditor(form) {
  const row = form.closest("li");
  form.remove();
  one("[data-edit]", row).focus();
  refreshSoon();
}

// The editor now belongs to the memory that was saved, and holds a correction to it.
function keepEditing(form, sent, ref) {
  const row = form.closest("li");
  if (row.id !== `m-${ref}`) document.getElementById(`m-${ref}`)?.remove();
  row.id = `m-${ref}`;
  form.elements.ref.value = ref;
  for (const [n, field] of typedIn(form).entries()) {
    const typed = field.value;
    field.defaultValue = sent[n];
    if (field.value !== typed) field.value = typed;
  }
}

// What the person has erased for good stays in no editor, whatever they had typed there.
async function closeErasedEditors() {
  const editors = all(".editor");
  const found = await standing(editors.map((form) => form.elements.ref.value));
  for (const form of editors) if (!found[form.elements.ref.value]) form.closest("li").remove();
  if (editors.length) refreshSoon();
}
