// When a request for part of a page fails, what is on screen must not pass for its answer.
(() => {
  const offline = document.getElementById("offline");

  function replace(result, className, words) {
    const line = Object.assign(document.createElement("p"), { className, textContent: words });
    result.classList.remove("outdated");
    result.replaceChildren(line);
  }

  // An element with data-result shows the answer to one question, and any other is kept up to date.
  function failed({ target }, why) {
    if (!target?.matches("[data-result]")) return (offline.hidden = false);
    replace(target, "notice danger", `${why}, so there is no result to show. Try again.`);
  }

  document.addEventListener("htmx:beforeRequest", ({ detail: { target } }) => {
    if (target?.dataset.result) replace(target, "empty", target.dataset.result);
  });
  for (const name of ["htmx:sendError", "htmx:timeout"]) {
    document.addEventListener(name, ({ detail }) => failed(detail, "The service cannot be reached"));
  }
  document.addEventListener("htmx:beforeOnLoad", ({ detail }) => {
    const { status } = detail.xhr;
    if (status < 400) offline.hidden = true;
    else if (status === 401 || status === 403) failed(detail, "You are no longer signed in");
    else failed(detail, `The service had an error (${status})`);
  });
})();
