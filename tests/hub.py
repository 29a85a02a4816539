"""A stand-in for the Hugging Face Hub on a loopback port: just enough for a push and a pull."""

import base64
import contextlib
import hashlib
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


@contextlib.contextmanager
def serve(handler):
    """Yields the server's address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def hub_handler(repositories):
    """`repositories` maps each repository's id to its files: {path: bytes}."""

    def commit_of(files):
        return hashlib.sha1(repr(sorted(files.items())).encode()).hexdigest()

    class Hub(BaseHTTPRequestHandler):
        def log_message(self, *_):
            pass

        def reply(self, body, status=200, headers=()):
            body = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **dict(headers)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body)

        def route(self):
            path = unquote(urlsplit(self.path).path)
            match = re.fullmatch(r"(?:/api/models)?/([^/]+/[^/]+)(?:/([^/]+)/[^/]+/?(.*))?", path)
            return match.groups() if match else (None, None, None)

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            repo, action, _ = self.route()
            address = f"http://{self.headers['Host']}"
            if self.path == "/api/repos/create":
                request = json.loads(body)
                repo = f"{request['organization']}/{request['name']}"
                repositories.setdefault(repo, {})
                self.reply({"url": f"{address}/{repo}"})
            elif action == "preupload":
                files = json.loads(body)["files"]
                self.reply(
                    {"files": [{"path": f["path"], "uploadMode": "regular", "shouldIgnore": False} for f in files]}
                )
            elif action == "commit":
                for line in map(json.loads, body.splitlines()):
                    if line["key"] == "file":
                        repositories[repo][line["value"]["path"]] = base64.b64decode(line["value"]["content"])
                commit = commit_of(repositories[repo])
                self.reply({"commitUrl": f"{address}/{repo}/commit/{commit}", "commitOid": commit})
            else:  # the check of a card's metadata
                self.reply({})

        def do_GET(self):
            repo, action, path = self.route()
            if repo not in repositories:
                return self.reply({}, 404, {"X-Error-Code": "RepoNotFound"})
            files = repositories[repo]
            commit = commit_of(files)
            if action in (None, "revision"):
                return self.reply({"id": repo, "sha": commit, "siblings": [{"rfilename": name} for name in files]})
            if action == "tree" and not path:
                return self.reply(
                    [{"type": "file", "path": n, "size": len(b), "oid": commit} for n, b in files.items()]
                )
            if path not in files:
                return self.reply({}, 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
            return self.reply(
                files[path], 200, {"X-Repo-Commit": commit, "ETag": hashlib.sha1(files[path]).hexdigest()}
            )

        do_HEAD = do_GET

    return Hub
