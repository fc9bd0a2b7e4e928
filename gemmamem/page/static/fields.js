// Shows an error beside its field, and folds fields away.

import { all, one } from "./dom.js";
import { errorSaying } from "./notices.js";

export function clearErrors(form) {
  for (const error of all(".error", form)) error.remove();
  for (const field of all("[aria-invalid]", form)) {
    field.removeAttribute("aria-invalid");
    field.removeAttribute("aria-describedby");
  }
}

// Shows the error in the form, and tells whether the form had a place for it.
export function showError(form, { message, field, offer }) {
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
