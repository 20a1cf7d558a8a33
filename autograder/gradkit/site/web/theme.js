/** Light or dark. It runs before the page is drawn, so that nothing flashes. */

const root = document.documentElement;
const KEY = "gradkit-theme";

root.dataset.protocol = location.protocol;
try {
  root.dataset.theme = localStorage.getItem(KEY) ?? "";
} catch {
  // With storage blocked, the system's choice holds.
}

addEventListener("click", ({ target }) => {
  if (!(target instanceof Element && target.closest("#theme"))) return;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  localStorage.setItem(KEY, root.dataset.theme === system ? "" : root.dataset.theme);
});
