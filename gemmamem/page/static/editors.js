// Opens and closes the editor in a memory's row.

import { all, one, textFields } from "./dom.js";
import { refreshSoon } from "./lists.js";
import { Notice } from "./notices.js";
import { standing } from "./selection.js";
import { ask } from "./server.js";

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
export function keepEditing(form, sent, ref) {
  const row = form.closest("li");
  if (row.id !== `m-${ref}`) document.getElementById(`m-${ref}`)?.remove();
  row.id = `m-${ref}`;
  form.elements.ref.value = ref;
  for (const [n, field] of textFields(form).entries()) {
    const typed = field.value;
    field.defaultValue = sent[n];
    if (field.value !== typed) field.value = typed;
  }
}

// What the person has erased for good stays in no editor, whatever they had typed there.
// The editor of a memory that went for another reason keeps its typing.
export async function closeErasedEditors(ids) {
  const refOf = (form) => form.elements.ref.value;
  const editors = all(".editor").filter((form) => ids.includes(refOf(form).split("-")[0]));
  const found = await standing(editors.map(refOf));
  for (const form of editors) if (!found[refOf(form)]) form.closest("li")?.remove();
  if (editors.length) refreshSoon();
}
