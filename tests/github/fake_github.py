"""The part of GitHub's documented REST API that the app uses, served to the real `gh` over a Unix socket."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingUnixStreamServer
from urllib.parse import parse_qsl, urlencode, urlsplit

HOST = "github.localhost"
NAME = "team/app"
WEB = f"https://{HOST}/{NAME}"


class FakeGitHub:
    def __init__(self, socket_path):
        self.private = False
        self.issues, self.comments = {}, {}
        self.requests = []  # (method, host, path, body)
        # For the next POSTs: a status, "hang" or "502 after" (once it took effect), "lost" (a hang with no effect).
        self.faults = []
        self.read_status = 200
        self.closing = threading.Event()
        self._server = ThreadingUnixStreamServer(str(socket_path), _Handler)
        self._server.github = self

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def writes(self):
        return [request for request in self.requests if request[0] != "GET"]

    def add_issue(self, title, body=None, login="maintainer", **more):
        number = len(self.issues) + 1
        own = {"number": number, "title": title, "state": "open", "html_url": f"{WEB}/issues/{number}"}
        self.issues[number], self.comments[number] = _written(body, login) | own | more, []
        return self.issues[number]

    def add_comment(self, number, body, login="maintainer"):
        url = f"{WEB}/issues/{number}#issuecomment-{len(self.comments[number]) + 1}"
        self.comments[number].append(_written(body, login) | {"html_url": url})
        return self.comments[number][-1]

    def answer(self, method, path, query, payload):
        match = re.fullmatch(rf"(?:/api/v3)?/repos/{NAME}(/issues(?:/(\d+)(/comments)?)?)?", path)
        number = int(match[2]) if match and match[2] else None
        if not match or (number and number not in self.issues):
            return 404, {"message": "Not Found"}
        if method == "POST":
            if len(payload["body"]) > 65_536 or len(payload.get("title", "")) > 256:
                return 422, {"message": "Validation Failed"}
            return 201, self.add_comment(number, payload["body"]) if match[3] else self.add_issue(**payload)
        if self.read_status != 200:
            return self.read_status, {"message": "Not for you"}
        if number:
            return 200, self.comments[number] if match[3] else self.issues[number]
        if match[1]:
            return 200, [i for i in reversed(self.issues.values()) if query.get("state", "open") in ("all", i["state"])]
        visibility = "private" if self.private else "public"
        return 200, {"full_name": NAME, "html_url": WEB, "private": self.private, "visibility": visibility}


def _written(body, login):
    association = "OWNER" if login == "maintainer" else "NONE"
    user = login and {"login": login}
    return {"body": body, "user": user, "author_association": association, "created_at": "2027-02-01T10:00:00Z"}


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        github, url = self.server.github, urlsplit(self.path)
        query, body = dict(parse_qsl(url.query)), self._body()
        github.requests.append((self.command, self.headers["Host"], self.path, body))
        fault = github.faults.pop(0) if self.command == "POST" and github.faults else None
        if isinstance(fault, int):
            return self._send(fault, {"message": "Resource not accessible by personal access token"})
        if fault != "lost":
            status, value = github.answer(self.command, url.path, query, json.loads(body or "{}"))
        if fault in ("hang", "lost"):
            return github.closing.wait()
        if fault == "502 after":
            return self._send(502, {"message": "Bad Gateway"})
        links = []
        if isinstance(value, list):
            page, size = int(query.get("page", 1)), min(100, int(query.get("per_page", 30)))
            last = -(-len(value) // size)
            pages = {"prev": page - 1} if page > 1 else {}
            pages |= {"next": page + 1, "last": last} if page < last else {}
            base = f"http://{self.headers['Host']}/repositories/1{url.path.partition(NAME)[2]}"
            links = [f'<{base}?{urlencode(query | {"page": n})}>; rel="{rel}"' for rel, n in pages.items()]
            value = value[(page - 1) * size : page * size]
        return self._send(status, value, links)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = serve

    def _body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0)).decode()
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body.decode()

    def _send(self, status, value, links=()):
        content = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json; charset=utf-8")
        self.send_header("Content-Length", str(len(content)))
        if links:
            self.send_header("Link", ", ".join(links))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
