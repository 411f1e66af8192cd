// The YAML page: a mistake leads to its line, and what a lead types is saved as they go.
(() => {
  const SAVE_AFTER_MILLISECONDS = 800;
  const form = document.getElementById("yaml");
  const { draft, base } = form.elements;

  function selectLine(number) {
    const lines = draft.value.split("\n");
    const start = lines.slice(0, number - 1).reduce((sum, line) => sum + line.length + 1, 0);
    draft.focus();
    draft.setSelectionRange(start, start + (lines[number - 1] ?? "").length);
    draft.scrollTop = (draft.scrollHeight * (number - 1)) / lines.length - draft.clientHeight / 3;
  }

  document.addEventListener("click", (event) => {
    const number = Number(event.target.closest("[data-line]")?.dataset.line);
    if (!number) return;
    event.preventDefault();
    selectLine(number);
  });
  const linked = location.hash.match(/^#line-(\d+)$/);
  if (linked) selectLine(Number(linked[1]));

  draft.addEventListener("input", () => document.getElementById("result").classList.add("outdated"));
  if (!form.dataset.savesTo) return;

  // The tab keeps what the server does not have yet, so a reload or a sign-out loses nothing.
  const kept = `unsaved desk file of ${form.dataset.person}`;
  const say = (words) => (document.getElementById("saved").textContent = words);
  let timer;
  let saving = Promise.resolve();

  function keep() {
    sessionStorage[kept] = JSON.stringify([draft.value, form.elements.seen.value, base.value]);
  }

  function savedUpTo(text) {
    if (text !== draft.value) return keep();
    sessionStorage.removeItem(kept);
    say("Saved to your draft.");
  }

  async function send() {
    if (!sessionStorage[kept]) return;
    const text = draft.value;
    try {
      const body = new URLSearchParams(new FormData(form));
      const answer = await (await fetch(form.dataset.savesTo, { method: "POST", body })).json();
      if (answer.problem) return say(`Not saved: ${answer.problem}`);
      form.elements.seen.value = answer.seen;
      savedUpTo(text);
    } catch {
      say("Not saved: the service cannot be reached, or you were signed out. This tab keeps it.");
    }
  }

  // One at a time, since each must bring what the last was answered with.
  function save() {
    clearTimeout(timer);
    return (saving = saving.then(send));
  }

  draft.addEventListener("input", () => {
    say("Saving…");
    clearTimeout(timer);
    timer = setTimeout(save, SAVE_AFTER_MILLISECONDS);
    keep();
  });

  form.addEventListener("htmx:confirm", (event) => {
    event.preventDefault();
    save().then(() => event.detail.issueRequest(true));
  });
  form.addEventListener("htmx:afterRequest", ({ detail }) => {
    const isSaved = detail.successful && !document.getElementById("unsaved");
    if (isSaved) savedUpTo(detail.requestConfig.parameters.draft);
  });
  document.addEventListener("click", async (event) => {
    const link = event.target.closest(".tabs a, [data-after-saving]");
    if (!link || !sessionStorage[kept]) return;
    event.preventDefault();
    await save();
    if (!sessionStorage[kept] || confirm("What you typed is not saved. Leave?")) location = link.href;
  });

  if (sessionStorage[kept]) {
    [draft.value, form.elements.seen.value, base.value] = JSON.parse(sessionStorage[kept]);
    save();
  }
})();
