// Keeps an agent from confirming over an unapplied correction, or leaving what they typed.
(() => {
  const byId = (id) => document.getElementById(id);
  const correction = byId("correction");
  let sent = null;

  function isEdited(field) {
    const shown = field.name && field.form.elements[`was.${field.name}`];
    const value = field.type === "checkbox" && !field.checked ? "" : field.value;
    return Boolean(shown) && value !== shown.value;
  }
  const hasEdits = (form) => [...form.elements].some(isEdited);

  function showEdits() {
    for (const field of correction.elements) field.classList.toggle("edited", isEdited(field));
    const edited = hasEdits(correction);
    byId("apply")?.classList.toggle("primary", edited);
    if (byId("confirm")) byId("confirm").disabled = edited;
    for (const id of ["unapplied", "undo"]) if (byId(id)) byId(id).hidden = !edited;
  }

  showEdits();
  correction.addEventListener("input", showEdits);
  correction.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !event.target.matches("select") || !hasEdits(correction)) return;
    event.preventDefault();
    correction.requestSubmit();
  });
  byId("undo")?.addEventListener("click", () => (sent = correction));

  // A second press would be refused as a conflict with the first.
  let sentAt = -Infinity;
  document.addEventListener("submit", (event) => {
    if (event.target.method !== "post") return;
    if (event.timeStamp - sentAt < 2000) return event.preventDefault();
    [sent, sentAt] = [event.target, event.timeStamp];
  });

  addEventListener("beforeunload", (event) => {
    if ([...document.forms].some((form) => form !== sent && hasEdits(form))) event.preventDefault();
    sent = null;
  });

  // Someone who was signed out is answered with the sign-in page, which is no fragment.
  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    if (!new URL(detail.xhr.responseURL).pathname.startsWith("/tickets/")) detail.shouldSwap = false;
  });
})();
