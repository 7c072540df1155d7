"""A model on loopback that speaks the four APIs that the hosts use, and keeps what it is sent."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from uuid import uuid4


class Step(NamedTuple):
    """One reply: a text, or a call of a tool. `tokens` is how full the window is said to be."""

    text: str = "Done."
    tool: str = ""
    arguments: dict | str = ""
    tokens: int = 100


class MockModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.script = []
        self.default = Step()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def script_for(self, request):
        return self.script

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        route = self.path.partition("?")[0].replace(":", "/").rpartition("/")[2]
        if route in ("count_tokens", "countTokens"):
            return self._send(json.dumps({"input_tokens": 100, "totalTokens": 100}))
        if route not in _APIS:
            return self.send_error(404)
        self.server.requests.append(request)
        # Requests for a title or a summary offer no tools, and do not use up the script.
        is_turn = bool(request.get("tools")) or route == "responses"
        script = self.server.script_for(request)
        step = script.pop(0) if is_turn and script else None
        step = step or self.server.default
        events = _APIS[route](step, uuid4().hex)
        if route == "generateContent":
            return self._send(json.dumps(events[0]))
        lines = [
            (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}"
            for event in events
        ]
        lines += ["data: [DONE]"] if route == "completions" else []
        return self._send("\n\n".join([*lines, ""]), "text/event-stream")

    def _send(self, text, media_type="application/json"):
        self.send_response(200)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


def _anthropic(step, unique):
    usage = {"input_tokens": step.tokens, "output_tokens": 1}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}
    if step.tool:
        block = {"type": "tool_use", "id": f"toolu_{unique}", "name": step.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    message = {"id": f"msg_{unique}", "type": "message", "role": "assistant", "model": "mock"}
    reason = {"stop_reason": "tool_use" if step.tool else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": reason, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai_responses(step, unique):
    content = [{"type": "output_text", "text": step.text}]
    item = {"type": "message", "id": f"msg_{unique}", "role": "assistant", "content": content}
    if step.tool and isinstance(step.arguments, dict):
        namespace, _, name = step.tool.rpartition(".")
        item = {"type": "function_call", "call_id": unique, "name": name, "namespace": namespace}
        item["arguments"] = json.dumps(step.arguments)
    elif step.tool:
        item = {"type": "custom_tool_call", "call_id": unique, "name": step.tool}
        item["input"] = step.arguments
    usage = {"input_tokens": step.tokens, "output_tokens": 1, "total_tokens": step.tokens + 1}
    return [
        {"type": "response.created", "response": {"id": unique}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": unique, "usage": usage}},
    ]


def _openai_chat(step, unique):
    delta, reason = {"role": "assistant", "content": step.text}, "stop"
    if step.tool:
        function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": f"call{unique[:12]}", "type": "function", "function": function}
        delta, reason = {"role": "assistant", "tool_calls": [call]}, "tool_calls"
    chunk = {"id": unique, "object": "chat.completion.chunk", "created": 0, "model": "mock"}
    usage = {"prompt_tokens": step.tokens, "completion_tokens": 1, "total_tokens": step.tokens + 1}
    return [
        chunk | {"choices": [{"index": 0, "delta": delta}]},
        chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage},
    ]


def _gemini(step, unique):
    call = {"functionCall": {"name": step.tool, "args": step.arguments}}
    content = {"role": "model", "parts": [{"text": step.text}, *[call] * bool(step.tool)]}
    usage = {"promptTokenCount": step.tokens, "totalTokenCount": step.tokens}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}]


_APIS = {
    "messages": _anthropic,
    "responses": _openai_responses,
    "completions": _openai_chat,
    "generateContent": _gemini,
    "streamGenerateContent": _gemini,
}
