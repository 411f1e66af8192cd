// Keeps the list up to date, without moving the agent's selection, ticks or focus.
(() => {
  const REFRESH_MILLISECONDS = 5000;
  const byId = (id) => document.getElementById(id);
  const rows = () => [...document.querySelectorAll("[data-row]")];
  const ticks = () => [...document.querySelectorAll("[name=ticked]")];
  let kept, lastAnswer, isPressing = false;

  function countTicks() {
    const count = ticks().filter((tick) => tick.checked).length;
    if (byId("ticked-count")) byId("ticked-count").textContent = count;
    if (byId("confirm-ticked")) byId("confirm-ticked").disabled = !count;
    if (byId("tick-all")) byId("tick-all").checked = count > 0 && count === ticks().length;
  }

  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    // Someone who was signed out is answered with the sign-in page.
    const isList = !detail.isError && new URL(detail.xhr.responseURL).pathname === location.pathname;
    byId("offline").hidden = isList;
    const answer = detail.serverResponse.replace(/name="csrfmiddlewaretoken" value="\w+"/, "");
    const isRefresh = detail.requestConfig.elt.id === "live";
    if (!isList || (isRefresh && (isPressing || answer === lastAnswer))) {
      detail.shouldSwap = false;
      return;
    }
    lastAnswer = answer;
    const row = document.querySelector("[data-row].selected");
    kept = {
      id: isRefresh && row?.id,
      place: isRefresh ? rows().indexOf(row) : -1,
      top: row?.getBoundingClientRect().top,
      hadFocus: row?.contains(document.activeElement),
      // A tick holds the revision, so one on a ticket that has since changed is dropped.
      ticked: new Set(ticks().filter((tick) => tick.checked).map((tick) => tick.value)),
    };
  });

  document.addEventListener("htmx:afterSwap", ({ target }) => {
    if (target.id !== "live" || !kept) return;
    for (const tick of ticks()) tick.checked = kept.ticked.has(tick.value);
    countTicks();
    const same = kept.id && byId(kept.id);
    const row = same || rows()[Math.min(kept.place, rows().length - 1)];
    row?.classList.add("selected");
    if (kept.hadFocus) row?.querySelector("[data-open]").focus({ preventScroll: true });
    if (same && scrollY) scrollBy(0, same.getBoundingClientRect().top - kept.top);
    history.replaceState(null, "", byId("live").dataset.url);
  });

  document.addEventListener("change", ({ target }) => {
    if (target.id === "tick-all") for (const tick of ticks()) tick.checked = target.checked;
    countTicks();
  });

  document.addEventListener("click", ({ target }) => {
    if (target.closest("a, .tick") || !getSelection().isCollapsed) return;
    target.closest("[data-row]")?.querySelector("[data-open]").click();
  });

  // Enter in the search box gives the keys back to the list.
  document.querySelector(".filters").addEventListener("submit", () => document.activeElement.blur());
  for (const name of ["pointerdown", "pointerup", "pointercancel"]) {
    document.addEventListener(name, () => (isPressing = name === "pointerdown"));
  }
  document.addEventListener("keydown", () => (isPressing = false));

  const refresh = () => document.hidden || htmx.trigger("#live", "refresh");
  setInterval(refresh, REFRESH_MILLISECONDS);
  document.addEventListener("visibilitychange", refresh);

  countTicks();
  const cameFrom = byId(location.hash.slice(1));
  cameFrom?.classList.toggle("selected", cameFrom.matches("[data-row]"));
})();
