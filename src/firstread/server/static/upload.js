// Refuses files past a field's limits (data-most-bytes, data-most-files) before they are sent.
// The server could only cut the connection, and what was typed beside them would be lost.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("input[type=file][data-most-bytes]")) return;
  const { mostBytes, mostFiles = Infinity } = target.dataset;
  const files = [...target.files];
  const megabytes = (bytes) => Math.ceil(bytes / 2 ** 20).toLocaleString("en");
  const size = files.reduce((sum, file) => sum + file.size, 0);
  let problem = "";
  if (size > mostBytes) {
    problem = `That is too large: it has ${megabytes(size)} MB, and the limit is ${megabytes(mostBytes)} MB.`;
  } else if (files.length > mostFiles) {
    problem = `That is more than ${mostFiles} files. Put them in a zip, and upload that.`;
  }
  target.form.querySelector(".refused-upload")?.remove();
  if (!problem) return;
  target.value = "";
  const notice = document.createElement("p");
  Object.assign(notice, { className: "notice danger refused-upload", role: "alert", textContent: problem });
  (target.closest("p") ?? target).before(notice);
});
