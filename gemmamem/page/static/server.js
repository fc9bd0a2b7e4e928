// Asks the server, and keeps the tab signed in or empties it.

export const isOwner = "owner" in document.body.dataset;
export const at = document.body.dataset.at;
// The lists of which the person has asked for more, once for each time that they did.
export const opened = [];

// The page's secret address, and the path at which resume.js looks for it.
const address = isOwner ? new URL("./", location.href).pathname : `?at=${at}`;
const frontPage = isOwner ? "/" : new URL("./", location.href).pathname;
export const storeAddress = () => localStorage?.setItem(frontPage, address);

let isUnloading = false;
addEventListener("beforeunload", () => (isUnloading = true));
addEventListener("pageshow", () => (isUnloading = false));

// A user who is no longer signed in leaves nothing in the tab for the next person to read.
// Never resolves, so that whatever was under way stops.
function leave() {
  document.body.hidden = true;
  sessionStorage?.removeItem("ticks");
  if (localStorage?.getItem(frontPage) === address) localStorage.removeItem(frontPage);
  // If the tab is on its way to the next user's link, going elsewhere now would cancel that.
  setTimeout(() => location.replace(address), isUnloading ? 5000 : 0);
  return new Promise(() => {});
}

export async function confirmSignIn() {
  await ask("version");
  storeAddress();
}

const NO_ANSWER = isOwner
  ? "gemmamem does not answer. Is it still running?"
  : "The server does not answer. Try again in a moment.";

// Resolves to the reply's text, or rejects with {message, field, offer, question, isUnsure, mayPass}.
// `isUnsure` says that the request may have been carried out, and `mayPass` that a second may work.
export async function ask(path, body) {
  const url = new URL(path, location.href);
  url.searchParams.set("at", at);
  for (const name of opened) url.searchParams.append("more", name);
  const options = { method: body ? "POST" : "GET", body, headers: { "X-Requested-With": "page" } };
  const noAnswer = () => Promise.reject({ message: NO_ANSWER, isUnsure: true, mayPass: true });
  const reply = await fetch(url, options).catch(noAnswer);
  if (reply.ok) return reply.text().catch(noAnswer);
  if (reply.status === 401 && !isOwner) return leave();
  const failed = { message: `That failed, with status ${reply.status}.`, isUnsure: true };
  throw { ...(await reply.json().catch(() => failed)), mayPass: reply.status >= 500 };
}
