// Leads a browser that is signed in to the page's secret address, which page.js has stored.
// Storage, unlike a cookie, is kept from the other ports of this host.

const address = localStorage.getItem(new URL("./", location.href).pathname);
if (address) location.replace(address);
