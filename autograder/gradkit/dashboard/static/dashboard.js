// Conveniences only: every page works without this script.

const POLL_MS = 1000;
const SLOWEST_POLL_MS = 10000;

let edited = false;
document.addEventListener("input", () => { edited = true; });

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea, select, input:not([inputmode=decimal])");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const relation = { j: "next", k: "prev" }[event.key];
  const link = relation && document.querySelector(`a[rel=${relation}]`);
  if (!link) return;
  event.preventDefault();
  if (!edited || confirm("Leave without saving?")) link.click();
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("click", (event) => {
  const item = event.target.dataset.item;
  if (item) location.href = `${event.target.closest("tr").dataset.address}#item-${item}`;
});

const target = document.getElementById(location.hash.slice(1));
if (target?.matches("details")) target.open = true;

for (const current of document.querySelectorAll(".sidebar [aria-current], .tabs [aria-current]")) {
  const strip = current.parentElement;
  strip.scrollLeft = current.offsetLeft - (strip.clientWidth - current.offsetWidth) / 2;
}

// While work goes on, the part of the page that shows it is fetched again, ever less often.
async function follow(delay) {
  while (document.querySelector("#live[data-live]")) {
    await new Promise((resolve) => setTimeout(resolve, delay));
    if (document.hidden) continue;
    const shown = document.getElementById("live");
    const reply = await fetch(location.href).catch(() => null);
    if (reply && reply.status >= 400 && reply.status < 500) return location.reload();
    const page = new DOMParser().parseFromString(reply?.ok ? await reply.text() : "", "text/html");
    const fresh = page.getElementById("live");
    if (fresh && !fresh.isEqualNode(shown)) {
      shown.replaceWith(fresh);
      delay = POLL_MS;
    } else {
      delay = Math.min(delay * 1.3, SLOWEST_POLL_MS);
    }
  }
}
follow(POLL_MS / 2);
