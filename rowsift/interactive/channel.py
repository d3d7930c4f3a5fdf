"""Requests from running tasks to the driver.

Each side proves that it knows the session's secret before the other unpickles anything.
"""

import ipaddress
import os
import pickle
import secrets
import socket
import socketserver
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, answer_challenge, deliver_challenge
from threading import Thread, Timer, current_thread
from typing import Any

from pyspark import cloudpickle

from rowsift.spark.classic import SparkContext

_HANDSHAKE_SECONDS = 30

Ask = Callable[[Any], Any]


@dataclass(frozen=True)
class ChannelAddress:
    """Where tasks reach the driver, and the secret that they need."""

    host: str
    port: int
    secret: bytes = field(repr=False)

    @contextmanager
    def connect(self) -> Iterator[Ask]:
        """Gives a function that sends a request and waits for the reply."""
        with socket.create_connection((self.host, self.port), _HANDSHAKE_SECONDS) as line:
            line.settimeout(None)
            with _authenticated(line, self.secret, answer_challenge, deliver_challenge) as peer:

                def ask(request: Any) -> Any:
                    peer.send_bytes(cloudpickle.dumps(request))
                    return pickle.loads(peer.recv_bytes())

                yield ask


@contextmanager
def _authenticated(line: socket.socket, secret: bytes, *turns: Any) -> Iterator[Connection]:
    line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with Connection(os.dup(line.fileno())) as peer:
        deadline = Timer(_HANDSHAKE_SECONDS, _hang_up, [line])
        deadline.start()
        try:
            for turn in turns:
                turn(peer, secret)
        finally:
            deadline.cancel()
            deadline.join()
        yield peer


def _hang_up(line: socket.socket) -> None:
    with suppress(OSError):
        line.shutdown(socket.SHUT_RDWR)


class Channel(socketserver.ThreadingTCPServer):
    """The driver's server. Each client has its own thread, so a silent one holds up no other."""

    daemon_threads = True
    request_queue_size = socket.SOMAXCONN

    def __init__(self, context: SparkContext, answer: Ask) -> None:
        host = context.getConf().get("spark.driver.host", "localhost")
        bound = context.getConf().get("spark.driver.bindAddress", host)
        self.address_family, _, _, _, own = _resolved(host if _is_wildcard(bound) else bound)
        super().__init__((str(own[0]), 0), socketserver.BaseRequestHandler)
        self.address = ChannelAddress(host, self.server_address[1], secrets.token_bytes(32))
        self._answer = answer
        self._clients: dict[Thread, socket.socket] = {}
        self._listener = Thread(target=self.serve_forever, args=[0.02], daemon=True)
        self._listener.start()

    def finish_request(self, request: Any, client_address: Any) -> None:
        self._clients[current_thread()] = request
        secret = self.address.secret
        try:
            with (
                # Python 3.11 meets a malformed challenge with an assertion.
                suppress(AssertionError, AuthenticationError, EOFError, OSError),
                _authenticated(request, secret, deliver_challenge, answer_challenge) as peer,
            ):
                while True:
                    reply = self._answer(pickle.loads(peer.recv_bytes()))
                    peer.send_bytes(cloudpickle.dumps(reply))
        finally:
            del self._clients[current_thread()]

    def close(self) -> None:
        self.shutdown()
        self._listener.join()
        self.server_close()
        for thread, line in self._clients.copy().items():
            _hang_up(line)
            thread.join(1)  # It may be in the user's function, waiting for a decision.


def _resolved(host: str) -> Any:
    """Resolve a host name, preferring IPv4 as the JVM does."""
    return min(socket.getaddrinfo(host.strip("[]"), 0, type=socket.SOCK_STREAM))


def _is_wildcard(host: str) -> bool:
    return ipaddress.ip_address(_resolved(host)[4][0]).is_unspecified
