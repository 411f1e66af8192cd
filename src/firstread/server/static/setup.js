// Setting up a desk: finding a theme by typing, ticking all, and guessing the time zone.
(() => {
  const choices = () => [...document.querySelectorAll(".choices button")];
  const words = (text) => text.toLowerCase().split(/[\s_/-]+/).filter(Boolean);

  function select(button) {
    choices().forEach((each) => each.classList.toggle("chosen", each === button));
    button?.scrollIntoView({ block: "nearest" });
  }

  document.addEventListener("input", ({ target }) => {
    if (target.id !== "find-theme") return;
    const typed = words(target.value);
    const name = (button) => words(button.lastElementChild.textContent).join(" ");
    document.querySelector(".choices").classList.toggle("searching", typed.length > 0);
    const having = (start) => choices().filter((button) => typed.every((word) => ` ${name(button)}`.includes(start + word)));
    // The starts of words, unless that finds nothing, as in a script with no spaces.
    const matches = having(" ").length ? having(" ") : having("");
    for (const button of choices()) button.hidden = !matches.includes(button);
    const found = typed.length ? matches : [];
    select(found.find((button) => name(button) === typed.join(" ")) ?? found[0]);
  });

  document.addEventListener("keydown", (event) => {
    if (event.target.id !== "find-theme" || event.isComposing) return;
    const found = choices().filter((button) => button.checkVisibility());
    const chosen = document.querySelector(".choices .chosen");
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step && event.key !== "Enter") return;
    // Left to itself, Enter would press the form's first button.
    event.preventDefault();
    if (step) select(found.at((found.indexOf(chosen) + step) % found.length));
    else chosen?.click();
  });

  document.addEventListener("click", (event) => {
    const { target } = event;
    const question = target.closest("[data-confirm]")?.dataset.confirm;
    if (question && !confirm(question)) event.preventDefault();
    if (target.id === "all-themes") {
      document.querySelector(".choices").classList.add("all");
      target.hidden = true;
    }
    if (target.matches("[data-ticks-all]")) {
      for (const box of target.form.querySelectorAll("tbody [type=checkbox]")) box.checked = target.checked;
    }
  });

  // A second key, pressed before the next ticket has come, would relabel this one.
  document.addEventListener("submit", (event) => {
    const panel = event.target.closest("#ticket");
    if (panel?.ariaBusy) event.preventDefault();
    else if (panel) panel.ariaBusy = "true";
  });
  window.addEventListener("pageshow", () => document.getElementById("ticket")?.removeAttribute("aria-busy"));

  const zone = document.querySelector("[data-guess-zone] [name=timezone]");
  const here = Intl.DateTimeFormat().resolvedOptions().timeZone;
  if (zone && [...zone.options].some((option) => option.value === here)) zone.value = here;
})();
