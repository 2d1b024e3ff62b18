"""The api back end against stand-in servers: dialects, refusals, and how much it holds."""

import gc
import json
import signal
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler
from types import FrameType

import pytest
from helpers import model_server, reply, serving

from hardmath_lm_eval.answers.reading.traces import split
from hardmath_lm_eval.models.backends import backend_for
from hardmath_lm_eval.models.backends.api import NOT_SENT
from hardmath_lm_eval.models.completion import Request
from hardmath_lm_eval.models.options import ModelOptions, model_options
from hardmath_lm_eval.util.errors import InputError

KEY = "sk-not-a-real-key-0123456789"
OLLAMA = {"system_fingerprint": "fp_ollama"}


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)


def api(url="http://127.0.0.1:9/v1", model="m", arguments=None, **options):
    arguments = {"retry_wait": 0, "max_retries": 1, "num_concurrent": 1} | (arguments or {})
    return backend_for(ModelOptions(model, base_url=url, arguments=arguments, **options))


def requests(count):
    return [
        Request(json.dumps([{"role": "user", "content": str(n)}]), 0, 9, ("Problem:",)) for n in range(count)
    ]


def asked(respond, count=1, **options):
    """The completions, and the bodies that were sent."""
    bodies = []
    with model_server(lambda body, _: bodies.append(body) or respond(body)) as url:
        return [one for found in api(url, **options).complete(requests(count)) for _, one in found], bodies


def error(status, message):
    return status, json.dumps({"error": {"message": message}}).encode()


def part(text):
    return {"type": "text", "text": text}


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        (reply("Problem: add.\n\nProblem:\n2"), "Problem: add.\n\nProblem:\n2"),
        (reply([part("a"), {"type": "reference"}, part("b")]), "ab"),
        (reply([{"type": "thinking", "thinking": [part("Hm")]}, part("2")]), "<think>Hm</think>2"),
        (reply("2") | {"error": None}, "2"),
    ],
)
def test_what_is_read(answer, text):
    assert asked(lambda _: answer)[0][0][:2] == (text, "stop")


@pytest.mark.parametrize(
    ("answer", "cause", "tries"),
    [
        ({"error": {"code": 502, "message": f"down for {KEY}"}}, "down for [key]", 2),
        ({"error": {"code": 400, "message": "too long"}}, "too long", 1),
        ({"choices": [{"error": "overloaded", "message": {"content": "half"}}]}, "overloaded", 2),
        (reply("half", "content_filter"), "content filter", 1),
        (error(403, f"Flagged by moderation for {KEY[:10]}***"), "moderation for [key]", 1),
        (error(400, "The maximum context length is 8192 tokens"), "lower --max-tokens", 1),
        (reply({"a": 1}), "not a completion", 2),
    ],
)
def test_what_fails(answer, cause, tries):
    (found,), bodies = asked(lambda _: answer)
    assert found.finish_reason == "failed" and cause in found.text and len(bodies) == tries


@pytest.mark.parametrize(
    ("answer", "options", "fix"),
    [
        (error(400, "Unsupported value: 'temperature' does not support 0"), {}, "--temperature 1"),
        (error(400, "Unknown parameter: 'top_k'."), {"top_k": 5}, "Drop --top-k"),
        (error(400, "Unknown parameter: 'repetition_penalty'."), {"repetition_penalty": 2}, "Drop --rep"),
        (error(400, "Unknown parameter: 'chat_template_kwargs'."), {"thinking": True}, "Drop --thinking"),
        (error(403, "Invalid API key"), {}, "OPENAI_API_KEY"),
        (reply("2", reasoning="Hm"), {"thinking": False}, "ignores --no-thinking"),
        (reply("2") | OLLAMA, {"top_k": 20}, "ignores --top-k.*PARAMETER top_k 20"),
        (reply("2") | OLLAMA, {"repetition_penalty": 1.0}, "PARAMETER repeat_penalty 1`"),
    ],
)
def test_what_stops_the_run(answer, options, fix):
    with pytest.raises(InputError, match=fix):
        asked(lambda _: answer, 3, **options)


@pytest.mark.parametrize(("mark", "notes"), [(OLLAMA, 1), ({}, 0)])
def test_ollamas_own_penalty_is_noted_once(mark, notes, caplog):
    assert [one.text for one in asked(lambda _: reply("2") | mark, 3)[0]] == ["2"] * 3
    assert caplog.text.count("repeat_penalty 1") == notes


def test_a_strict_server_is_asked_in_its_own_words():
    def strict(body):
        if "max_tokens" in body:
            return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        return error(422, "Unexpected: repetition_penalty") if "repetition_penalty" in body else "2"

    found, bodies = asked(strict, 3)
    assert [one.text for one in found] == ["2"] * 3 and len(bodies) == 5
    assert bodies[0]["repetition_penalty"] == 1 and bodies[-1]["max_completion_tokens"] == 9


def test_the_flags_reach_the_request():
    options = {"thinking": False, "top_k": 20, "top_p": 0.9, "repetition_penalty": 1.1}
    _, (body,) = asked(lambda _: "2", arguments={"chat_template_kwargs": {"a": 1}}, **options)
    assert body["chat_template_kwargs"] == {"a": 1, "enable_thinking": False, "thinking": False}
    assert (
        body.items() >= api(**options).sampling_options().items()
        and len(api(**options).sampling_options()) == 3
    )
    assert not api().sampling_options() and "stop" not in body


def test_a_proxy_is_used_and_netrc_does_not_replace_the_key(monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login someone password other\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    keys = []
    with (
        model_server(lambda *_: "direct") as url,
        model_server(lambda _, headers: keys.append(headers["Authorization"]) or "by proxy") as proxy,
    ):
        monkeypatch.setenv("http_proxy", proxy.removesuffix("/v1"))
        assert next(api(url).complete(requests(1)))[0][1].text == "by proxy"
    assert keys == [f"Bearer {KEY}"]


def test_the_default_limit_follows_the_flags():
    assert (
        api(thinking=True).default_tokens
        == api(arguments={"reasoning_effort": "low"}).default_tokens
        == 32768
    )
    assert (
        api(model="qwen3", arguments={"chat_template_kwargs": {"enable_thinking": False}}).default_tokens
        == 4096
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"repetition_penalty": 0}, "above 0"),
        ({"temperature": float("nan")}, "--temperature"),
        ({"thinking": True, "chat": False}, "Drop --no-chat"),
        ({"arguments": "tensor_parallel_size=two"}, "tensor_parallel_size must be a whole number"),
        ({"arguments": "batch_size=0"}, "batch_size must be a whole number"),
        ({"arguments": "chat_template_args=on"}, "JSON object"),
        ({"arguments": "chat_template_kwargs=[1]"}, "JSON object"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        model_options(model="m", **options)


def test_lm_evals_habits_in_the_arguments():
    options = model_options(model="m", arguments="revision=12e4567,batch_size=auto:4")
    assert (options.revision, options.batch_size, options.arguments) == ("12e4567", None, {})


def test_only_a_server_that_is_down_is_given_up():
    assert [one.text for one in asked(lambda _: error(503, ""), 25)[0]].count(NOT_SENT) == 5
    assert len(asked(lambda _: reply("", "content_filter"), 25)[1]) == 25


def test_connections_are_kept_and_a_slow_reader_holds_requests_back():
    ports = []

    class Keeping(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            ports.append(self.client_address[1])
            self.send_response(200)
            self.send_header("Content-Length", str(len(body := json.dumps(reply("2")).encode())))
            self.end_headers()
            self.wfile.write(body)

    with serving(Keeping) as url:
        coming = api(url, arguments={"num_concurrent": 3}).complete(requests(60))
        first = next(coming)
        time.sleep(0.3)
        assert len(ports) <= len(first) + 6
        assert not [holder for holder in gc.get_referrers(first) if not isinstance(holder, FrameType)]
        assert len(first) + sum(map(len, coming)) == 60
    assert len(set(ports)) <= 3


def test_an_interrupt_that_is_thrown_in_first_gives_what_has_arrived():
    replies = threading.Semaphore(1)
    with model_server(lambda *_: str(replies.acquire(timeout=60))) as url:
        others = set(threading.enumerate())
        coming = api(url).complete(requests(2))
        assert len(next(coming)) == 1
        replies.release()
        for thread in filter(threading.Thread.is_alive, set(threading.enumerate()) - others):
            thread.join(60)
        assert len(coming.throw(KeyboardInterrupt())) == 1
        with pytest.raises(KeyboardInterrupt):
            next(coming)


def test_ctrl_c_does_not_wait_for_requests_under_way():
    waiting, released = threading.Event(), threading.Event()
    program = """
import sys
from hardmath_lm_eval.models.backends import ModelOptions, backend_for, base
list(backend_for(ModelOptions("m", base_url=sys.argv[1])).complete([base.Request("[]", 0, 9, ())]))
"""
    with (
        model_server(lambda *_: waiting.set() or str(released.wait(60))) as url,
        subprocess.Popen(
            [sys.executable, "-c", program, url],
            stderr=subprocess.DEVNULL,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
        ) as process,
    ):
        try:
            assert waiting.wait(30)
            process.send_signal(signal.SIGINT)
            assert process.wait(5)
        finally:
            released.set()


def test_a_secret_that_the_server_quotes_is_not_kept():
    (found,), _ = asked(lambda body: error(500, json.dumps(body)), arguments={"x-api-key": "SECRET-B222"})
    assert "[key]" in found.text and "SECRET" not in found.text


def test_a_trace_without_a_reply_is_paid_for_once():
    (found,), bodies = asked(lambda _: reply(None, reasoning_content="Hm."))
    assert found.finish_reason == "failed" and len(bodies) == 1


def test_a_cut_off_trace_cannot_close_itself():
    (found,), _ = asked(lambda _: reply(None, "length", reasoning_content="I end with </think> and then 7"))
    assert split(found.text)[1] is None
