/** The unit's lecture, and its chapters. */

import { all, make, one } from "./dom.js";

const chapters = all(".lecture [data-start]");

/** @param {HTMLElement} chapter */
function play(chapter) {
  /** @type {HTMLVideoElement} */
  const video = one(".lecture video");
  video.currentTime = Number(chapter.dataset.start);
  video.scrollIntoView({ block: "nearest" });
  video.focus({ preventScroll: true });
  video.play().catch(() => {}); // the player itself shows that it cannot
}

export function offerChapters() {
  for (const chapter of chapters) chapter.addEventListener("click", () => play(chapter));
  const video = document.querySelector("video");
  video?.addEventListener("timeupdate", () => {
    const current = chapters.findLast((each) => Number(each.dataset.start) <= video.currentTime);
    for (const each of chapters) each.classList.toggle("here", each === current);
  });
}

/** A button for the chapter that explains an exercise, if one does. @param {string} exercise */
export function linkToVideo(exercise) {
  const chapter = chapters.find((each) => each.dataset.explains?.split(" ").includes(exercise));
  if (!chapter) return [];
  const words = `Watch: ${one(".name", chapter).textContent}`;
  return [
    make("button", { type: "button", className: "plain", onclick: () => play(chapter) }, words),
  ];
}
