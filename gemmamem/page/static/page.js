// The server renders everything. This sends its forms, and keeps the lists in step with the files.

const POLL_MS = 700;
const TYPING_MS = 150;
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const isOwner = "owner" in document.body.dataset;
let version = document.body.dataset.version;

// Staying signed in

// The page's secret address, and the path at which resume.js looks for it.
const address = isOwner ? new URL("./", location.href).pathname : `?at=${document.body.dataset.at}`;
const frontPage = isOwner ? "/" : new URL("./", location.href).pathname;
const storeAddress = () => localStorage?.setItem(frontPage, address);

let isUnloading = false;
addEventListener("beforeunload", () => (isUnloading = true));
addEventListener("pageshow", () => (isUnloading = false));

// A user who is no longer signed in leaves nothing in the tab for the next person to read.
// Never resolves, so that whatever was under way stops.
function leave() {
  document.body.hidden = true;
  if (localStorage?.getItem(frontPage) === address) localStorage.removeItem(frontPage);
  // If the tab is on its way to the next user's link, going elsewhere now would cancel that.
  setTimeout(() => location.replace(address), isUnloading ? 5000 : 0);
  return new Promise(() => {});
}

async function confirmSignIn() {
  await ask("version");
  storeAddress();
}

// Asking the server

// Resolves to the reply's text, or rejects with {message, field, offer}.
async function ask(path, body) {
  const url = new URL(path, location.href);
  url.searchParams.set("at", document.body.dataset.at);
  const options = { method: body ? "POST" : "GET", body, headers: { "X-Requested-With": "page" } };
  const reply = await fetch(url, options).catch(() => {
    throw { message: "gemmamem does not answer. Is it still running?" };
  });
  if (reply.ok) return reply.text();
  if (reply.status === 401 && !isOwner) return leave();
  throw await reply.json().catch(() => ({ message: `That failed, with status ${reply.status}.` }));
}

function element(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

// Runs `action` once typing pauses.
function settled(action) {
  let timer;
  return (...given) => {
    clearTimeout(timer);
    timer = setTimeout(action, TYPING_MS, ...given);
  };
}

// Keeping the lists fresh

const isEditing = (node) => node.querySelector(".editor");

// Brings `old` in line with `fresh`. What stays is not touched, so it keeps its focus and ticks.
function patch(old, fresh) {
  if (!fresh.children.length && !isEditing(old)) return old.replaceChildren(...fresh.childNodes);
  const spare = new Set(old.children);
  const wanted = [...fresh.children].map((child) => {
    const twin = [...spare].find((s) => (child.id ? s.id === child.id : s.isEqualNode(child)));
    if (!twin) return child;
    if (twin.open) child.open = true;
    if ("keyed" in child.dataset) patch(twin, child);
    else if (!twin.isEqualNode(child) && !twin.matches("option, :has(.editor, :checked)")) return child;
    spare.delete(twin);
    return twin;
  });
  for (const child of spare) {
    if (!isEditing(child)) child.remove();
    else if ("keyed" in child.dataset) patch(child, emptied(child));
  }
  let next = old.firstElementChild;
  for (const child of wanted) {
    while (spare.has(next)) next = next.nextElementSibling;
    if (child === next) next = next.nextElementSibling;
    else old.insertBefore(child, next);
  }
}

// A group that is gone stays for its open editor, with its heading and no other row.
function emptied(group) {
  const copy = group.cloneNode(true);
  for (const item of all("[data-item]", copy)) item.remove();
  return copy;
}

let refreshes = 0;

async function refresh() {
  const mine = ++refreshes;
  const page = new DOMParser().parseFromString(await ask(location.href), "text/html");
  if (mine !== refreshes) return;
  const position = all("[data-item]").findIndex((item) => item.contains(document.activeElement));
  for (const region of all("[data-live]")) patch(region, page.getElementById(region.id));
  version = page.body.dataset.version;
  showSelection();
  if (position >= 0) refocus(position);
}

// When what had the focus is gone, the keyboard carries on from the same place in the list.
function refocus(position) {
  if (document.activeElement !== document.body) return;
  const items = all("[data-item]");
  const item = items[Math.min(position, items.length - 1)];
  ((item && one("button", item)) || one("main")).focus({ preventScroll: true });
}

function showOffline(problem) {
  const banner = one("#offline");
  banner.hidden = !problem;
  if (problem && banner.textContent !== problem.message) banner.textContent = problem.message;
}

async function poll() {
  try {
    if (!document.hidden && (await ask("version")) !== version) await refresh();
    showOffline(null);
  } catch (problem) {
    showOffline(problem);
  }
  setTimeout(poll, POLL_MS);
}

const refreshSoon = settled(() => refresh().catch(showOffline));

function filter(form) {
  const url = new URL(location.href);
  const chosen = [...new FormData(form)].filter(([, value]) => value);
  url.search = new URLSearchParams([["at", document.body.dataset.at], ...chosen]);
  history.replaceState(null, "", url);
  refreshSoon();
}

// Sending forms

function clearErrors(form) {
  for (const error of all(".error", form)) error.remove();
  for (const field of all("[aria-invalid]", form)) {
    field.removeAttribute("aria-invalid");
    field.removeAttribute("aria-describedby");
  }
}

let errors = 0;

function showError(form, { message, field, offer }) {
  clearErrors(form);
  const error = element("p", "error", message);
  error.id = `error-${++errors}`;
  error.setAttribute("role", "alert");
  const input = form.elements[field];
  if (input && input.type !== "hidden") {
    if (input.closest("#labels")) toggle(one("[aria-controls=labels]"), true);
    input.setAttribute("aria-invalid", "true");
    input.setAttribute("aria-describedby", error.id);
    input.after(error);
    input.focus();
  } else if (one("textarea", form)) {
    one("textarea", form).after(error);
  } else {
    const notice = element("div", "notice", "");
    notice.append(error, Object.assign(element("button", "quiet", "Dismiss"), { type: "button" }));
    notice.lastChild.dataset.dismiss = "";
    one("#notice").replaceChildren(notice);
  }
  for (const way of all("[data-offer]", form)) way.hidden &&= way.dataset.offer !== offer;
}

function confirmed(button) {
  const dialog = one("#question");
  one("h2", dialog).textContent = button.dataset.ask;
  one("[value=yes]", dialog).textContent = button.ariaLabel || button.textContent;
  dialog.returnValue = "no";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

const sending = new WeakSet();

async function send(form, button) {
  const body = new FormData(form, button);
  if (button?.dataset.ask) {
    if (!(await confirmed(button))) return;
    body.set("sure", "yes");
  }
  if (sending.has(form)) return;
  sending.add(form);
  try {
    const path = button?.getAttribute("formaction") ?? form.getAttribute("action");
    one("#notice").innerHTML = await ask(path, body);
    finish(form, body);
  } catch (problem) {
    showError(form, problem);
  }
  await refresh().catch(showOffline);
  sending.delete(form);
}

function finish(form, sent) {
  clearErrors(form);
  if (form.matches(".editor")) return closeEditor(form);
  // The next fact may be half typed by now.
  if (form.elements.text && form.elements.text.value !== sent.get("text")) return;
  const place = form.elements.place?.value;
  form.reset();
  if (place) form.elements.place.value = place;
  for (const way of all("[data-offer]", form)) way.hidden = true;
  hintings++;
  one("[data-result]", form)?.replaceChildren();
  one("textarea", form)?.focus();
  sending.delete(form);
}

let hintings = 0;

// Shows what a form would do: similar memories, an import's preview, or a prompt's recall.
const hintSoon = settled(async (form) => {
  const mine = ++hintings;
  try {
    const html = await ask(form.dataset.hints, new FormData(form));
    if (mine === hintings) one("[data-result]", form).innerHTML = html;
  } catch (problem) {
    if (mine === hintings && "explain" in form.dataset) showError(form, problem);
  }
});

// Editing and selecting

async function openEditor(button) {
  const row = button.closest("li");
  try {
    const html = await ask(`editor?ref=${button.dataset.edit}`);
    if (!isEditing(row)) row.insertAdjacentHTML("beforeend", html);
    const text = one("textarea", row);
    text.focus();
    text.setSelectionRange(text.value.length, text.value.length);
  } catch (problem) {
    showError(button.form, problem);
  }
}

function closeEditor(form) {
  const row = form.closest("li");
  form.remove();
  one("[data-edit]", row).focus();
  refreshSoon();
}

function showSelection() {
  const bar = one("#selection");
  if (!bar) return;
  const ticked = all("[form=selection]:checked");
  const archived = ticked.filter((box) => "archived" in box.dataset).length;
  bar.hidden = !ticked.length;
  one("#selected").textContent = `${ticked.length} selected`;
  one("[formaction=archive]", bar).hidden = archived === ticked.length;
  one("[formaction=restore]", bar).hidden = !archived;
  for (const box of all("[data-all]")) {
    box.checked = !one("[form=selection]:not(:checked)", box.closest("section"));
  }
}

function toggle(button, open) {
  button.setAttribute("aria-expanded", open);
  document.getElementById(button.getAttribute("aria-controls")).hidden = !open;
}

// Events

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method === "dialog") return;
  event.preventDefault();
  if ("filters" in form.dataset) filter(form);
  else if (form.dataset.hints && !form.hasAttribute("action")) hintSoon(form);
  else send(form, event.submitter);
});

document.addEventListener("input", ({ target }) => {
  const form = target.form;
  if ("all" in target.dataset) {
    for (const box of all("[form=selection]", target.closest("section"))) box.checked = target.checked;
  }
  if (target.type === "checkbox") showSelection();
  if (form && "filters" in form.dataset) filter(form);
  if (form?.dataset.hints) {
    if ("explain" in form.dataset) {
      clearErrors(form);
      one("[data-result]", form).replaceChildren();
    }
    hintSoon(form);
  }
});

document.addEventListener("reset", () => setTimeout(showSelection));

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  if (button.dataset.edit) openEditor(button);
  if ("cancel" in button.dataset) closeEditor(button.form);
  if ("dismiss" in button.dataset) one("#notice").replaceChildren();
  if (button.hasAttribute("aria-controls")) toggle(button, button.ariaExpanded !== "true");
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  // Safari marks the Enter that accepts an input method's word only by this code.
  if (event.isComposing || event.keyCode === 229) return;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "Escape" && target.closest(".editor")) return closeEditor(target.form);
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
  if (key === "u" && !event.repeat) one("#notice [action=undo]")?.requestSubmit();
});

if (!isOwner) {
  // Another tab has signed in or out. A tab in the background does not poll.
  addEventListener("storage", () => confirmSignIn().catch(showOffline));
  // Back may bring the page from the browser's memory, without asking the server.
  addEventListener("pagehide", () => (document.body.hidden = true));
  addEventListener("pageshow", ({ persisted }) => {
    if (persisted) confirmSignIn().then(() => (document.body.hidden = false), () => location.reload());
  });
}

for (const slow of all("[data-load]")) {
  ask(slow.dataset.load).then(
    (html) => (slow.innerHTML = html),
    (problem) => slow.replaceChildren(element("p", "error", problem.message)),
  );
}
showSelection();
setTimeout(poll, POLL_MS);
storeAddress();
