/** The table of contents: a drawer on a narrow screen, and a mark at the section being read. */

import { all, one } from "./dom.js";

export function offerContents() {
  const [button, contents] = [one("#menu"), one("#contents")];
  const isOpen = () => button.ariaExpanded === "true";
  const show = (/** @type {boolean} */ open) => {
    button.ariaExpanded = `${open}`;
    document.body.classList.toggle("contents-open", open);
  };
  addEventListener("click", ({ target }) => {
    show(button.contains(/** @type {Node} */ (target)) && !isOpen());
    if (isOpen()) one("a", contents).focus({ preventScroll: true });
  });
  contents.addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    show(false);
    button.focus();
  });
  const unit = contents.querySelector("[aria-current]");
  if (unit instanceof HTMLElement) contents.scrollTop = unit.offsetTop - contents.clientHeight / 4;

  const links = all(".sections a", contents);
  const headings = links.map((link) =>
    document.getElementById(link.getAttribute("href")?.slice(1) ?? ""),
  );
  const follow = () => {
    const reached = headings.findLastIndex(
      (h) => h && h.getBoundingClientRect().top < innerHeight / 3,
    );
    for (const [index, link] of links.entries()) link.classList.toggle("here", index === reached);
  };
  addEventListener("scroll", follow, { passive: true });
  follow();
}
