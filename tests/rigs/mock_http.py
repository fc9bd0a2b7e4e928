"""JSON servers on loopback that stand in for other people's services."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def serving(answer):
    """Yield a URL. `answer(path, headers, body)` returns a status, headers, and JSON or bytes."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            status, headers, data = answer(self.path, self.headers, body)
            payload = data if isinstance(data, bytes) else json.dumps(data).encode()
            with suppress(OSError):  # The client may have given up.
                self.send_response(status)
                usual = {"Content-Type": "application/json", "Content-Length": len(payload)}
                for name, value in (usual | headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(payload)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def completion(content, finish="stop"):
    choice = {"index": 0, "finish_reason": finish, "message": {"content": content}}
    return 200, {}, {"choices": [choice]}


class Model:
    """An OpenAI-style endpoint. It plays `script`, then proposes `facts` each time."""

    def __init__(self):
        self.script, self.facts, self.requests, self.headers = [], [], [], []
        self.queries, self.formats = [], []

    def propose(self, fact, quote=None, category="preference"):
        self.facts.append({"fact": fact, "quote": quote or fact, "category": category})

    def __call__(self, path, headers, body):
        path, _, query = path.partition("?")
        assert path == "/v1/chat/completions"
        self.queries.append(query)
        self.formats.append(json.loads(body).get("response_format", {}).get("type"))
        self.requests.append(json.loads(body)["messages"][-1]["content"])
        self.headers.append(str(headers))
        reply = self.script.pop(0) if self.script else None
        if reply == "slow":
            time.sleep(1.5)
            reply = None
        return reply or completion(json.dumps({"memories": self.facts}))
