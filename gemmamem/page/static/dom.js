// Short names for finding and making elements.

export const one = (selector, within = document) => within.querySelector(selector);
export const all = (selector, within = document) => [...within.querySelectorAll(selector)];

export function element(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

const TYPING_MS = 150;

// Runs `action` once typing pauses.
export function settled(action) {
  let timer;
  return (...given) => {
    clearTimeout(timer);
    timer = setTimeout(action, TYPING_MS, ...given);
  };
}

export const textFields = (form) => all("textarea, input:not([type])", form);

// Tells whether a form has text that is not saved.
export const hasTyping = (form) => textFields(form).some((field) => field.value !== field.defaultValue);
