"""The api back end alone, against a server in another process that takes a fixed time for an 80 KB reply.

Beside it runs a bare client that parses nothing, which shows what the machine and the server allow.
"""

import json
import multiprocessing
import os
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from measuring import print_header, print_row

from hardmath_lm_eval.models.backends import backend_for
from hardmath_lm_eval.models.completion import Request
from hardmath_lm_eval.models.options import ModelOptions

DELAY = 0.5
MESSAGE = {"reasoning_content": "So \\frac{a}{b} ≈ 1.\n" * 4000, "content": "\\boxed{1}"}
BODY = json.dumps({"choices": [{"message": MESSAGE, "finish_reason": "stop"}]}, ensure_ascii=False).encode()


class Model(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(DELAY)
        self.send_response_only(200)
        self.send_header("Content-Length", str(len(BODY)))
        self.end_headers()
        self.wfile.write(BODY)


class Server(ThreadingHTTPServer):
    request_queue_size = 256


def serve(ports: "multiprocessing.Queue[int]") -> None:
    server = Server(("127.0.0.1", 0), Model)
    ports.put(server.server_port)
    server.serve_forever()


def ours(port: int, workers: int, rounds: int) -> int:
    options = ModelOptions("m", base_url=f"http://127.0.0.1:{port}/v1", arguments={"num_concurrent": workers})
    finished = backend_for(options).complete([Request("[]", n, 9, ()) for n in range(workers * rounds)])
    return sum(completion.finish_reason == "stop" for batch in finished for _, completion in batch)


def bare(port: int, workers: int, rounds: int) -> int:
    def replies(_: int) -> int:
        connection, count = HTTPConnection("127.0.0.1", port), 0
        for _ in range(rounds):
            connection.request("POST", "/", b"{}")
            count += connection.getresponse().read() == BODY
        connection.close()
        return count

    with ThreadPoolExecutor(workers) as pool:
        return sum(pool.map(replies, range(workers)))


def main(flags) -> None:
    os.environ.pop("OPENAI_API_KEY", None)
    ports: multiprocessing.Queue[int] = multiprocessing.Queue()
    multiprocessing.Process(target=serve, args=(ports,), daemon=True).start()
    port = ports.get()
    ours(port, 1, rounds=1)  # the first request imports the client
    print_header("Requests at once", "Client", "Share of the possible throughput", "CPU a reply")
    for workers in (8, 64):
        for client in (ours, bare):
            began, cpu = time.perf_counter(), time.process_time()
            count = client(port, workers, flags.rounds)
            share = count / (time.perf_counter() - began) / (workers / DELAY)
            each = 1000 * (time.process_time() - cpu) / count
            print_row(workers, client.__name__, f"{share:.0%}", f"{each:.1f} ms")
