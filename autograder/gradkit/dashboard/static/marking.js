// The marking form by keyboard, and its running total. The server works out the mark itself.

const form = document.getElementById("marking");
const total = document.getElementById("total");

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.altKey || event.isComposing) return;
  const isCommand = event.ctrlKey || event.metaKey;
  if (key === "Enter") {
    // Held down, it would run through the queue.
    if (event.repeat && !target.matches("textarea")) return event.preventDefault();
    if (!isCommand && target.matches("textarea, a, button, summary")) return;
    event.preventDefault();
    return form.requestSubmit();
  }
  if (key === "Escape" && total) return target.blur();
  if (isCommand || event.repeat || target.matches("textarea, [inputmode=text]")) return;
  const field = [...form.querySelectorAll("[data-key]")].find((each) => each.dataset.key === key);
  if (!field) return;
  event.preventDefault();
  if (field.type === "checkbox") field.click();
  else field.focus();
});

function showTotal() {
  const ticked = [...form.querySelectorAll(":checked")].map((each) => Number(each.dataset.points));
  const typed = form.elements.score.value.trim().replace(",", ".");
  const sum = ticked.reduce((a, b) => a + b, Number(typed));
  const mark = ticked.length ? Math.min(Math.max(sum, 0), form.dataset.most) : sum;
  total.value = (ticked.length || typed) && !Number.isNaN(mark) ? Number(mark.toFixed(2)) : "–";
}

if (total) {
  form.addEventListener("input", showTotal);
  form.addEventListener("reset", () => setTimeout(showTotal));
  document.addEventListener("DOMContentLoaded", showTotal);  // after any draft is put back
}
