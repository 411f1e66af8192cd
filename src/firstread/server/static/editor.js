// Finding a row in a long list, ticking them all, and going to a test that was just added.
document.addEventListener("input", ({ target }) => {
  const { filter, ticks } = target.dataset;
  if (ticks) for (const tick of document.getElementsByName(ticks)) tick.checked = target.checked;
  if (!filter) return;
  const plain = (text) => text.toLowerCase().replaceAll("_", " ");
  const words = plain(target.value).split(" ");
  for (const row of document.querySelectorAll(filter)) {
    row.hidden = !words.every((word) => plain(row.textContent).includes(word));
  }
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.dataset.filter) event.preventDefault();
});

document.querySelector("[data-focus] :is(select, textarea, input)")?.focus();
