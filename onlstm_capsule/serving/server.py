"""Running the app on uvicorn."""

import ipaddress
import logging
import socket

import uvicorn
from fastapi import FastAPI

from onlstm_capsule.errors import InputError
from onlstm_capsule.serving.connections import TimedProtocol

logger = logging.getLogger(__name__)

SECONDS_TO_FINISH_ON_EXIT = 30


def listen(host: str, port: int) -> socket.socket:
    """Open the server's socket, or say why that failed."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}.") from error
    # asyncio sets this only on sockets of its own making, and without it answers lag by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def warn_if_open(address: str, token: str | None) -> None:
    """Warn if other machines can reach a server that has no token."""
    if token is None and not ipaddress.ip_address(address).is_loopback:
        logger.warning("Without a token, anyone who can reach this machine can use the server.")


def build_server(app: FastAPI) -> uvicorn.Server:
    """Set uvicorn up to run the app, with no log of addresses."""
    config = uvicorn.Config(
        app,
        # The access log holds each address asked for, where a client may have put a comment.
        access_log=False,
        log_level="warning",
        http=TimedProtocol,
        ws="none",
        timeout_graceful_shutdown=SECONDS_TO_FINISH_ON_EXIT,
    )
    return uvicorn.Server(config)


def address_of(listener: socket.socket) -> str:
    """Give the URL at which a socket listens."""
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
