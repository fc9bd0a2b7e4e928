// Tells the person of a request: that it is under way, what came of it, or what it needs to know.

import { all, element, one } from "./dom.js";

const SLOW_MS = 8000;
const dock = one("#notice");

// The notice of one request. It takes the place of those whose requests have ended.
export class Notice {
  #earlier = all(".notice:not([aria-busy])", dock);
  #node = element("div", "notice", "Working…");
  #timer = setTimeout(() => (this.#node.textContent = "Still waiting for an answer…"), SLOW_MS);

  constructor() {
    for (const notice of this.#earlier) notice.remove();
    this.#node.setAttribute("aria-busy", "true");
    dock.append(this.#node);
  }

  #become(...nodes) {
    clearTimeout(this.#timer);
    this.#node.replaceWith(...nodes);
  }

  // Shows the server's notice, and returns it.
  show(html) {
    const notice = document.createRange().createContextualFragment(html).firstElementChild;
    this.#become(notice);
    const file = one("[data-download]", notice);
    if (file) download(file.dataset.download, file.content.textContent);
    file?.remove();
    return notice;
  }

  // `retry` is a form, such as an Undo, that would otherwise go with the earlier notice.
  fail(message, retry) {
    const notice = element("div", "notice", "");
    const dismiss = Object.assign(element("button", "quiet", "Dismiss"), { type: "button" });
    dismiss.dataset.dismiss = "";
    notice.append(errorSaying(message), ...(retry ? [retry] : []), dismiss);
    this.#become(notice);
  }

  close() {
    this.#become();
  }

  // Nothing was done, so the earlier notices still hold.
  cancel() {
    this.#become(...this.#earlier);
  }
}

let errors = 0;

export function errorSaying(message) {
  const error = element("p", "error", message);
  error.id = `error-${++errors}`;
  error.setAttribute("role", "alert");
  return error;
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

let lastAnswer = Promise.resolve();

// Asks the server's question, and resolves to whether the answer is yes. Questions take turns in
// the one dialog, or a yes to the last would also answer those that it had covered.
export const confirmed = (problem) => (lastAnswer = lastAnswer.then(() => showQuestion(problem)));

function showQuestion({ message, question: { button, texts, ids } }) {
  const total = ids.length;
  const dialog = one("#question");
  const items = texts.map((text) => Object.assign(element("li", "", text), { dir: "auto" }));
  if (total > texts.length) items.push(element("li", "hint", `and ${total - texts.length} more`));
  one("h2", dialog).textContent = message;
  one("ul", dialog).replaceChildren(...items);
  one("ul", dialog).hidden = !total;
  const amount = total === 1 ? "1 memory" : `${total.toLocaleString("en")} memories`;
  one("p", dialog).textContent = `${amount} will be gone. This cannot be undone.`;
  one("[value=yes]", dialog).textContent = button;
  dialog.returnValue = "no";
  dialog.showModal();
  return new Promise((resolve) => {
    const answered = () => {
      one("ul", dialog).replaceChildren();
      resolve(dialog.returnValue === "yes");
    };
    dialog.addEventListener("close", answered, { once: true });
  });
}
