"""An OpenAI-compatible server on loopback that plays a script, and keeps every byte that it receives."""

import json
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(content, finish="stop", usage=True, logprobs=None, **message):
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": content, **message}}
    if logprobs:
        top = [{"token": token, "logprob": value, "bytes": None} for token, value in logprobs.items()]
        choice["logprobs"] = {"content": [{**top[0], "top_logprobs": top}]}
    body = {"id": "1", "object": "chat.completion", "created": 1, "model": "scripted", "choices": [choice]}
    if usage:
        body["usage"] = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    return 200, body, {}


def failure(status, message="failed", **headers):
    return status, {"error": {"message": message, "type": "error"}}, headers


def fill(schema, **given):
    """Some answer of this shape, with the `given` fields where the shape has them."""
    if schema["type"] == "object":
        return {
            key: given[key] if key in given else fill(inner, **given) for key, inner in schema["properties"].items()
        }
    plain = {"string": "text", "integer": 50, "number": 1, "boolean": True, "array": []}
    return schema["enum"][0] if "enum" in schema else plain[schema["type"]]


def obliging(body, **given):
    if body.get("logprobs"):
        return completion("No", "length", logprobs={"No": -0.5, "Yes": -1.5})
    if "response_format" not in body:
        return completion("No schema was sent.")
    return completion(json.dumps(fill(body["response_format"]["json_schema"]["schema"], **given)))


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), Handler)
        self.script, self.answer, self.delay = [], obliging, 0
        self.bodies, self.raw, self.times = [], [], []
        self.open = self.most_open = 0
        self.loses = ""  # the characters that its tokenizer drops
        self.lock = threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send(self, status, body, headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
                self.send_header(name.replace("_", "-"), str(value))
            self.end_headers()
            self.wfile.write(data)

    def do_GET(self):
        self.send(200, {}, {})

    def do_POST(self):
        server, data = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        body = json.loads(data)
        if self.path == "/tokenize":
            self.send(200, {"tokens": [ord(each) for each in body["prompt"] if each not in server.loses]}, {})
            return
        if self.path == "/detokenize":
            self.send(200, {"prompt": "".join(map(chr, body["tokens"]))}, {})
            return
        with server.lock:
            server.bodies.append(body)
            server.raw.append(f"{self.path}\n{self.headers}".encode() + data)
            server.times.append(time.monotonic())
            step = server.script.pop(0) if server.script else server.answer
            server.open += 1
            server.most_open = max(server.most_open, server.open)
        time.sleep(server.delay)
        reply = step(body) if callable(step) else step
        with server.lock:
            server.open -= 1
        if reply:
            self.send(*reply)


if __name__ == "__main__":  # plays `vllm serve`, and notes how it was started
    import hashlib
    import os
    from pathlib import Path

    vocabulary = Path(os.environ["TIKTOKEN_ENCODINGS_BASE"], "o200k_base.tiktoken").read_bytes()
    note = {"pid": os.getpid(), "argv": sys.argv, "gpus": os.getenv("CUDA_VISIBLE_DEVICES")}
    note["flashinfer"] = os.getenv("VLLM_USE_FLASHINFER_SAMPLER")
    with Path("started.jsonl").open("a") as notes:
        print(json.dumps(note | {"vocabulary": hashlib.sha256(vocabulary).hexdigest()}), file=notes)
    fake = Server(int(sys.argv[sys.argv.index("--port") + 1]))
    fake.delay = float(os.getenv("FAKE_VLLM_DELAY", "0"))
    fake.loses = os.getenv("FAKE_VLLM_LOSES", "")
    fake.serve_forever()
