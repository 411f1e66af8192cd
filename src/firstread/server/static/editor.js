// Finding a row in a long list, and ticking them all.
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

// Publishing and uploading take a moment, and a second press would be refused as out of date.
document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (event.defaultPrevented || form.method !== "post" || submitter?.formMethod === "dialog") return;
  if (form.classList.contains("sent")) event.preventDefault();
  form.classList.add("sent");
  setTimeout(() => form.classList.remove("sent"), 10_000);
});
addEventListener("pageshow", () => document.querySelector("form.sent")?.classList.remove("sent"));

document.querySelector("[data-focus] :is(select, textarea, input)")?.focus();
