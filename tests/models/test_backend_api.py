"""The api back end against stand-in servers: dialects, refusals, and how much it holds."""

import json
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from itertools import chain

import pytest
from helpers import boxed, model_server, reply, serving

from hardmath_lm_eval.answers.reading.traces import split
from hardmath_lm_eval.models.backends import backend_for
from hardmath_lm_eval.models.backends.api import NOT_SENT
from hardmath_lm_eval.models.backends.providers import is_strict, key_variable
from hardmath_lm_eval.models.completion import Request
from hardmath_lm_eval.models.options import ModelOptions, model_options
from hardmath_lm_eval.util.errors import InputError

KEY = "sk-not-a-real-key-0123456789"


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
        (error(400, "The maximum context length is 8192 tokens"), "lower --max-tokens", 2),
        (reply({"a": 1}), "not a completion", 2),
    ],
)
def test_what_fails(answer, cause, tries):
    (found,), bodies = asked(lambda _: answer)
    assert found.finish_reason == "failed" and cause in found.text and len(bodies) == tries


@pytest.mark.parametrize(
    ("answer", "options", "fix"),
    [
        (
            error(400, "Unsupported value: 'temperature' does not support 0"),
            {"temperature": 0},
            "Drop --temp",
        ),
        (error(400, "Unknown parameter: 'verbosity'."), {"arguments": {"verbosity": 1}}, "Drop verbosity"),
        (error(402, "Insufficient Balance"), {}, "no quota"),
        ((429, b'{"error": {"code": "insufficient_quota"}}'), {}, "no quota"),
        (error(404, "No such model"), {}, "Check --model"),
        (reply("<think>Hm</think>2"), {"thinking": False}, "ignores --no-thinking"),
        (reply("Hm</think>2"), {"thinking": False}, "ignores --no-thinking"),
        (reply("<think> </think>2"), {"thinking": True}, "ignores --thinking"),
        (reply(None, reasoning="2"), {}, "reasoning parser"),
        (error(400, "Unknown parameter: 'top_k'."), {"top_k": 5}, "Drop --top-k"),
        (error(400, "Unknown parameter: 'repetition_penalty'."), {"repetition_penalty": 2}, "Drop --rep"),
        (error(400, "Unknown parameter: 'chat_template_kwargs'."), {"thinking": True}, "Drop --thinking"),
        (error(403, "Invalid API key"), {}, "OPENAI_API_KEY"),
        (reply("2", reasoning="Hm"), {"thinking": False}, "ignores --no-thinking"),
        *(
            (reply("<think>Hm</think>2"), {"arguments": switch}, "ignores --no-thinking")
            for switch in (
                {"enable_thinking": False},
                {"chat_template_args": {"thinking": False}},
                {"reasoning_effort": "none"},
            )
        ),
        (reply("2"), {"thinking": True, "arguments": {"enable_thinking": False}}, "contradicts"),
    ],
)
def test_what_stops_the_run(answer, options, fix):
    with pytest.raises(InputError, match=fix):
        asked(lambda _: answer, 3, **options)


def refusing(complaints):
    def respond(body):
        named = [complaint for name, complaint in complaints.items() if name in body]
        return error(400, named[0]) if named else "2"

    return respond


def extra_forbidden(*names):
    return {name: str([{"type": "extra_forbidden", "loc": ["body", name]}]) for name in names}


@pytest.mark.parametrize(
    ("complaints", "refused", "substitute"),
    [
        (
            {"max_tokens": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'."},
            (),
            "max_completion_tokens",
        ),
        (extra_forbidden("seed", "top_k", "stream_options"), ("top_k",), "random_seed"),
        ({name: f'Unknown name "{name}"' for name in ("seed", "random_seed")}, ("seed",), "top_p"),
        ({"temperature": "`temperature` is deprecated for this model."}, ("temperature",), "seed"),
        ({"top_p": "`temperature` and `top_p` cannot both be specified."}, ("top_p",), "temperature"),
        ({"stream": "Your organization must be verified to stream this model."}, (), "seed"),
        ({"stream": "Streaming is not supported"}, (), "seed"),
        (extra_forbidden("skip_special_tokens"), (), "seed"),
    ],
)
def test_a_strict_server_is_asked_in_its_own_words(complaints, refused, substitute):
    completions, bodies = asked(refusing(complaints), 3)
    assert {(completion.text, completion.refused) for completion in completions} == {("2", refused)}
    assert len(bodies) == 3 + len(complaints) and substitute in bodies[-1]


def test_a_complaint_about_one_prompt_drops_no_setting_of_the_others():
    def respond(body):
        return error(400, f"Flagged: {body}") if body["messages"][0]["content"] == "0" else "2"

    (failed, answered), bodies = asked(respond, 2)
    assert (failed.finish_reason, answered.refused) == ("failed", ()) and bodies[-1].keys() == bodies[
        0
    ].keys()


@pytest.mark.parametrize("top_k", [None, 0])
def test_no_sampling_setting_is_left_to_the_server(top_k):
    _, (body,) = asked(lambda _: "2", top_k=top_k)
    neutral = {"temperature": 0, "top_p": 1, "top_k": -1, "min_p": 0}
    assert body.items() >= (neutral | {"repetition_penalty": 1, "repeat_penalty": 1}).items()


@pytest.mark.parametrize(("given", "read"), [(7.0, 7), ("7", 7), ("many", None), (-1, None), ([], None)])
def test_counts_are_whole_numbers_or_unknown(given, read):
    (completion,), _ = asked(lambda _: reply("2", "model_length") | {"usage": {"completion_tokens": given}})
    assert completion.finish_reason == "length" and repr(completion.completion_tokens) == repr(read)


@pytest.mark.parametrize(
    ("url", "is_sent"),
    [
        ("https://api.openai.com/v1", True),
        ("https://eu.api.openai.com/v1", True),
        ("http://localhost:8000/v1", True),
        ("http://[::1]:8000/v1", True),
        ("https://gateway.example/other", True),
        ("http://gateway.example/v1", False),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.example/v1", False),
        ("https://127.0.0.1.example/v1", False),
    ],
)
def test_who_may_see_openais_key(url, is_sent):
    assert key_variable(url, None, "https://gateway.example/v1") == ("OPENAI_API_KEY" if is_sent else None)
    assert key_variable(url, "MINE", None) == "MINE"


def test_a_named_key_is_all_that_is_sent(monkeypatch):
    with pytest.raises(InputError, match="names is not set"):
        api(api_key_env="MINE").check()
    for name, value in {
        "MINE": "mine",
        "OPENAI_ORG_ID": KEY,
        "OPENAI_CUSTOM_HEADERS": f"X-Key: {KEY}",
    }.items():
        monkeypatch.setenv(name, value)
    seen = []
    with (
        model_server(lambda _, headers: seen.append(headers) or (401, b"")) as url,
        pytest.raises(InputError, match="Check MINE"),
    ):
        next(api(url, api_key_env="MINE").complete(requests(1)))
    assert seen[0]["Authorization"] == "Bearer mine" and KEY not in str(seen[0])


@pytest.mark.parametrize("key", ["12345678", "1234567890" * 3, "infinity", "x^2+y^2+z^2"])
def test_a_key_that_could_be_an_answer_is_not_scrubbed(key, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    assert asked(lambda _: boxed(f"{key}9"))[0][0].text == boxed(f"{key}9")


def routed(respond, count=1, **options):
    """`respond(path, body)` gives a status and a body, or else the pieces of a stream."""
    calls = []

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            calls.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            answer = respond(*calls[-1])
            is_whole = isinstance(answer, tuple)
            self.send_response(answer[0] if is_whole else 200)
            self.send_header("Content-Type", "application/json" if is_whole else "text/event-stream")
            self.end_headers()
            with suppress(ConnectionError):
                for piece in [json.dumps(answer[1])] if is_whole else answer:
                    line = (
                        piece
                        if isinstance(piece, str)
                        else f"data: {json.dumps(piece, ensure_ascii=False)}\n\n"
                    )
                    self.wfile.write(line.encode())

    with serving(Model) as url:
        batches = api(f"{url}/v1", **options).complete(requests(count))
        return [completion for batch in batches for _, completion in batch], calls


def delta(finish_reason=None, **fields):
    return {"choices": [{"delta": fields, "finish_reason": finish_reason}]}


def test_a_stream_is_joined():
    pieces = [
        delta(reasoning="H"),
        ": alive\n\n",
        delta(reasoning="m"),
        delta(content="a\u2028"),
        delta("stop", content="b"),
    ]
    usage = {"choices": [], "usage": {"prompt_tokens": 3, "completion_tokens": 4}}
    (completion,), _ = routed(lambda *_: [*pieces, usage, "data: [DONE]\n\n"])
    assert completion[:4] == ("<think>Hm</think>a\u2028b", "stop", 3, 4)


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        (list, "broke off"),
        (lambda: [{"error": {"message": "overloaded"}}], "overloaded"),
        (lambda: (time.sleep(0.02) or ": alive\n\n" for _ in range(3000)), "timed out"),
    ],
)
def test_half_a_stream_is_no_reply(rest, cause):
    arguments = {"timeout": 0.2 if cause == "timed out" else 60}
    (completion,), _ = routed(lambda *_: chain([delta(content="2")], rest()), arguments=arguments)
    assert completion.finish_reason == "failed" and cause in completion.text and "2 tries" in completion.text


def test_a_model_that_has_only_the_responses_api():
    def respond(path, body):
        if path != "/v1/responses":
            return 404, {"error": {"message": "This model is only supported in v1/responses."}}
        if unknown := body.keys() - {"model", "input", "max_output_tokens", "stream", "store", "reasoning"}:
            return 400, {"error": {"message": "Unknown parameter.", "param": min(unknown)}}
        output = [{"type": "reasoning", "summary": []}, {"type": "message", "content": [part("2")]}]
        usage = {"input_tokens": 3, "output_tokens": 9, "output_tokens_details": {"reasoning_tokens": 8}}
        ending = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
        return [
            {"response": {"status": "in_progress"}},
            {"response": {"output": output, "usage": usage} | ending},
        ]

    completions, calls = routed(respond, 2, arguments={"reasoning_effort": "low"})
    assert [completion[:5] for completion in completions] == [("2", "length", 3, 9, True)] * 2
    assert [path for path, _ in calls].count("/v1/chat/completions") == 1
    assert calls[-1][1]["reasoning"] == {"effort": "low"} and "temperature" in completions[0].refused


def ollama(written):
    ending = {"done_reason": "stop", "prompt_eval_count": 5, "eval_count": written}
    return lambda path, _: {
        "/v1/chat/completions": [delta("stop", content="shifted") | {"system_fingerprint": "fp_ollama"}],
        "/api/show": (200, {"model_info": {"llama.context_length": 2048}}),
        "/api/chat": (200, {"message": {"content": "2", "thinking": "Hm"}} | ending),
    }[path]


def test_ollama_is_asked_through_its_own_api():
    completions, calls = routed(ollama(7), 2, top_k=20, thinking=True)
    assert [completion.text for completion in completions] == ["<think>Hm</think>2"] * 2 and len(calls) == 4
    body = calls[-1][1]
    assert (body["shift"], body["truncate"], body["think"]) == (False, False, True)
    assert (
        body["options"].items()
        >= {"num_ctx": 2048, "num_predict": 9, "top_k": 20, "repeat_penalty": 1}.items()
    )
    with pytest.raises(InputError, match="dropped the problem"):
        routed(ollama(3000))


def test_the_flags_reach_the_request():
    options = {"thinking": False, "top_k": 20, "top_p": 0.9, "repetition_penalty": 1.1}
    _, (body,) = asked(lambda _: "2", arguments={"chat_template_kwargs": {"a": 1}}, **options)
    assert body["chat_template_kwargs"] == {"a": 1, "enable_thinking": False, "thinking": False}
    assert (
        body.items() >= api(**options).sampling_options().items()
        and len(api(**options).sampling_options()) == 3
    )
    assert not api().sampling_options() and "stop" not in body


def test_a_switch_among_the_arguments_reaches_the_template():
    _, (body,) = asked(lambda _: "2", arguments={"enable_thinking": False, "chat_template_args": {"a": 1}})
    assert body["chat_template_kwargs"] == {"a": 1, "enable_thinking": False, "thinking": False}


def test_special_tokens_are_asked_for_unless_the_provider_refuses_that():
    assert asked(lambda _: "2")[1][0]["skip_special_tokens"] is False
    assert is_strict("https://api.mistral.ai/v1") and not is_strict("https://notopenai.com/v1")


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
        ({"base_url": "http://localhost:port/v1"}, "look like"),
        ({"api_key_env": "MINE"}, "is for a server"),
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
        assert len(first) + sum(map(len, coming)) == 60
    assert len(set(ports)) <= 3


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
    (found,), _ = asked(lambda body: error(500, body["x-api-key"]), arguments={"x-api-key": "SECRET-B222"})
    assert "[key]" in found.text and "SECRET" not in found.text


def test_a_reply_that_ends_inside_its_trace_is_no_answer():
    (found,), bodies = asked(lambda _: reply(None, reasoning_content="Hm."))
    assert found[:2] == ("<think>Hm.", "stop") and len(bodies) == 1


def test_a_cut_off_trace_cannot_close_itself():
    (found,), _ = asked(lambda _: reply(None, "length", reasoning_content="I end with </think> and then 7"))
    assert split(found.text)[1] is None
