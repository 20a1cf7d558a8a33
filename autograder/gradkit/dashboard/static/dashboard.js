// Conveniences only: every page works without this script.

const POLL_MS = 1000;
const SLOWEST_POLL_MS = 10000;

let edited = false;
document.addEventListener("input", () => { edited = true; });

document.addEventListener("keydown", (event) => {
  const typing = event.target.matches("textarea, select, input:not([inputmode=decimal], [type=checkbox])");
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
  // The second click of two may land on the next page, where "Publish" has become "Hide".
  if (event.detail > 1 && event.target.closest("button, a.button")) return event.preventDefault();
  const item = event.target.dataset.item;
  if (item) location.href = `${event.target.closest("tr").dataset.address}#item-${item}`;
});

const target = document.getElementById(location.hash.slice(1));
if (target?.matches("details")) target.open = true;

for (const current of document.querySelectorAll(".sidebar [aria-current], .tabs [aria-current]")) {
  const strip = current.parentElement;
  strip.scrollLeft = current.offsetLeft - (strip.clientWidth - current.offsetWidth) / 2;
}

const heat = document.querySelector(".heat");
if (heat) {
  const fit = () => {
    const fits = heat.offsetWidth <= heat.parentElement.offsetWidth;
    heat.parentElement.classList.toggle("fits", fits);
    document.getElementById("wider").hidden = fits;
  };
  fit();
  document.fonts.ready.then(fit);
  window.addEventListener("resize", fit);
}

// Each copy of a form has tokens of its own, which are no reason to redraw it.
const looksOf = (part) => part.outerHTML.replace(/name="(csrf_token|once)" value="[^"]*"/g, "");

// Without a server, nothing on the page may go on claiming to run.
function showStopped(part) {
  if (part.querySelector(".stopped")) return;
  for (const bar of document.querySelectorAll("progress, .dot:not(.bad)")) bar.remove();
  for (const badge of part.querySelectorAll(".badge:is(.running, .waiting)")) {
    Object.assign(badge, { className: "badge failed", textContent: "no answer" });
  }
  part.prepend(Object.assign(document.createElement("p"), {
    className: "note bad stopped",
    role: "alert",
    textContent: "The server is not answering, and may have stopped. Work that it had received is safe, and is graded when it starts again.",
  }));
}

// An answer's faulty line is looked for once that answer is on the screen.
async function locate(answer) {
  const address = new URL(location);
  address.searchParams.set("locate", answer.dataset.locate);
  for (let delay = POLL_MS / 4; answer.isConnected; delay = Math.min(delay * 1.3, SLOWEST_POLL_MS)) {
    const reply = await fetch(address).catch(() => null);
    if (!reply?.ok) return;
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById(answer.id);
    if (!fresh) return;
    if (!fresh.dataset.locate) return answer.replaceWith(fresh);
    await new Promise((resolve) => setTimeout(resolve, delay));
  }
}
const onScreen = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    onScreen.unobserve(target);
    locate(target);
  }
});
const watchAnswers = () => document.querySelectorAll("[data-locate]").forEach((each) => onScreen.observe(each));
watchAnswers();

// While work goes on, the part of the page that shows it is fetched again, ever less often.
async function follow(delay) {
  while (document.querySelector("#live[data-live]")) {
    await new Promise((resolve) => setTimeout(resolve, delay));
    if (document.hidden) continue;
    const shown = document.getElementById("live");
    const reply = await fetch(location.href).catch(() => null);
    if (reply && reply.status >= 400 && reply.status < 500) return location.reload();
    const text = reply?.ok ? await reply.text().catch(() => "") : "";
    const fresh = new DOMParser().parseFromString(text, "text/html").getElementById("live");
    const inUse = shown.querySelector("input:focus, textarea:focus, select:focus");
    if (!fresh) showStopped(shown);
    if (fresh && !inUse && looksOf(fresh) !== looksOf(shown)) {
      shown.replaceWith(fresh);
      watchAnswers();
      document.dispatchEvent(new Event("refreshed"));
      delay = POLL_MS;
    } else {
      delay = Math.min(delay * 1.3, SLOWEST_POLL_MS);
    }
  }
}
follow(POLL_MS / 2);
