"""As much of Hugging Face as its client needs to list and download a model, on loopback."""

import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_ABOUT = re.compile(r"/api/models/([^/]+/[^/]+)/revision/([^/?]+)")
_FILE = re.compile(r"/([^/]+/[^/]+)/resolve/([^/]+)/([^?]+)")


class MockHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.revisions, self.requests, self.sent = {}, [], []
        self.is_down = False
        self.in_transit = lambda file, content: content
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def publish(self, name, folder, branch="main"):
        """Serve a folder's files as a new commit, and return its hash."""
        paths = filter(lambda path: path.is_file(), folder.rglob("*"))
        files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
        commit = hashlib.sha1(b"".join(files.values())).hexdigest()
        self.revisions[name, branch] = self.revisions[name, commit] = commit, files
        return commit


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        hub.requests.append(self.path)
        if hub.is_down:
            return
        asked = _ABOUT.match(self.path) or _FILE.match(self.path)
        commit, files = hub.revisions.get(asked and asked.group(1, 2), (None, {}))
        if commit and asked.re is _ABOUT:
            siblings = [{"rfilename": file} for file in files]
            about = {"id": asked[1], "sha": commit, "siblings": siblings}
            self._answer(200, json.dumps(about).encode())
        elif commit and (file := asked[3]) in files:
            hub.sent += [file] * (self.command == "GET")
            headers = {"X-Repo-Commit": commit, "ETag": f'"{_tag(file, files[file])}"'}
            self._answer(200, hub.in_transit(file, files[file]), headers)
        else:
            self._answer(404, b"", {"X-Error-Code": "RepoNotFound"})

    def do_HEAD(self):
        self.do_GET()

    def _answer(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {**(headers or {}), "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def _tag(file, content):
    """Small files are kept in git, and large ones by their SHA-256."""
    if file.endswith(".json"):
        return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
    return hashlib.sha256(content).hexdigest()
