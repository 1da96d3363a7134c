"""An OpenAI-compatible server on loopback, which answers as a test tells it to."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@dataclass
class Reply:
    content: str | None = None
    refusal: str | None = None
    status: int = 200
    headers: dict = field(default_factory=dict)
    body: bytes | None = None
    finish: str = "stop"
    reasoning: str | None = None

    def encoded(self):
        message = {"role": "assistant", "content": self.content, "refusal": self.refusal}
        message["reasoning_content"] = self.reasoning
        choice = {"index": 0, "finish_reason": self.finish, "message": message}
        whole = {"choices": [choice], "usage": {"total_tokens": 10}}
        return self.body or json.dumps(whole if self.status == 200 else {"error": "no"}).encode()


def comment_of(request):
    return json.loads(request["messages"][-1]["content"])["comment"]


def by_cues(request):
    cues = {"toxicity": "sole", "hate": "pioggia", "misogyny": "tuono"}
    labels = request["response_format"]["json_schema"]["schema"]["required"]
    return Reply(json.dumps({k: cues.get(k, "\0") in comment_of(request) for k in labels}))


@contextmanager
def mock_teacher(answer=by_cues):
    seen = SimpleNamespace(requests=[], comments=[], keys=set())

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            seen.requests.append(request)
            seen.comments.append(comment_of(request))
            seen.keys.add(self.headers["Authorization"])
            reply = answer(request)
            self.send_response(reply.status)
            for name, value in ({"Content-Type": "application/json"} | reply.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.encoded())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        seen.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield seen
        finally:
            server.shutdown()
