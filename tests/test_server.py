"""The page's server, as a client on this machine meets it."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import pytest
from browser import running

from shapestride.cli import main
from shapestride.explorer.server import Server

JSON = {"Content-Type": "application/json"}
ENDLESS = json.dumps({"text": "draw((1024,1024), tile=(2,2))\n" * 10_000})
QUICK = json.dumps({"text": "size((4,8))"})


@pytest.fixture(scope="module")
def server():
    with running(made := Server(0, seconds=5)):
        yield made


def request(server, method, path, body=None, headers=JSON):
    connection = HTTPConnection("127.0.0.1", server.server_port, timeout=60)
    connection.request(method, path, body, headers)
    response = connection.getresponse()
    return response.status, response.read()


def is_answering(server):
    return json.loads(request(server, "POST", "/answer", QUICK)[1])["entries"] == [{"label": "", "text": "32"}]


def test_it_listens_on_this_machine_alone(server, capsys):
    assert server.socket.getsockname()[0] == "127.0.0.1"
    assert main(["explore", "--no-browser", "--port", str(server.server_port)]) == 2
    assert "cannot listen on port" in capsys.readouterr().err


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "example.invalid"},
        {"Host": "127.0.0.1.example.invalid"},
        {"Host": "example.invalid", "Origin": "http://example.invalid"},
        {"Origin": "http://example.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_other_hosts_and_origins_are_refused(server, headers):
    assert (
        request(server, "GET", "/", None, headers)[0]
        == request(server, "POST", "/answer", QUICK, JSON | headers)[0]
        == 403
    )


def test_only_the_page_is_served(server):
    assert request(server, "GET", "/", None, {"Host": "localhost:9"})[0] == 200
    for path in ("/../server.py", "/%2e%2e/server.py", "/page/page.js", "/server.py", "/pyproject.toml"):
        assert request(server, "GET", path)[0] == 404
    assert request(server, "POST", "/answer", QUICK, {"Content-Type": "text/plain"})[0] == 403


@pytest.mark.parametrize(
    "body", ["", "[]", '{"text": 4}', '{"file": "x"}', '{"view": "x"}', "[" * 10**5, b"\xff"], ids=len
)
def test_a_wrong_request_gets_a_message(server, body):
    assert "fault of its own" not in json.loads(request(server, "POST", "/answer", body)[1])["problem"]


def test_a_request_that_is_too_large(server):
    assert request(server, "POST", "/answer", "x" * 2**23)[0] == 413
    assert b"past the limit" in request(server, "POST", "/answer", json.dumps({"text": "x" * 2**21}))[1]
    assert is_answering(server)


def test_slow_requests_hold_up_no_other(server):
    with socket.create_connection(("127.0.0.1", server.server_port)) as stalled, ThreadPoolExecutor() as pool:
        stalled.sendall(b"POST /answer HTTP/1.1\r\nHost: loc")
        slow = pool.submit(request, server, "POST", "/answer", ENDLESS)
        assert is_answering(server) and not slow.done()
        assert b"more than 5 seconds" in slow.result()[1]
    assert is_answering(server)


def test_work_that_nobody_waits_for_is_stopped():
    with running(server := Server(0, seconds=600)):
        for _ in range(5):  # That is more than there are workers.
            connection = HTTPConnection("127.0.0.1", server.server_port)
            connection.request("POST", "/answer", ENDLESS, JSON)
            connection.close()
        assert is_answering(server)
