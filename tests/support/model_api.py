"""Anthropic's and OpenAI's APIs on loopback, in their documented shapes."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer


def reply(provider, text, stop=None):
    if provider == "anthropic":
        return {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "thinking", "thinking": "{"}, {"type": "text", "text": text}],
            "stop_reason": stop or "end_turn",
            "usage": {"input_tokens": 100, "output_tokens": 20},
        }
    message = {"role": "assistant", "content": text, "refusal": None}
    if stop == "refusal":
        message, stop = {"role": "assistant", "content": None, "refusal": "No."}, None
    return {
        "object": "chat.completion",
        "choices": [{"index": 0, "message": message, "finish_reason": stop or "stop"}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
    }


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        api = self.server
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        api.requests.append((self.path, self.headers, body))
        provider = "anthropic" if self.path.endswith("/messages") else "openai"
        usual = 200, {}, reply(provider, json.dumps({"rules": api.rules}))
        status, headers, answer = api.next_replies.pop(0) if api.next_replies else usual
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *arguments):
        pass


class ModelApi(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.next_replies, self.rules = [], [], []
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def fail(self, status, message, **headers):
        error = {"type": "error", "error": {"type": "api_error", "message": message}}
        self.next_replies.append((status, headers, error))

    def sent(self):
        return [body["messages"][-1]["content"] for _, _, body in self.requests]

    def close(self):
        self.shutdown()
        self.server_close()
