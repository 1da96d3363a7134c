"""Closing the connections that never finish a request. uvicorn times only the gaps between two."""

import asyncio
from typing import Any

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

SECONDS_TO_SEND_A_REQUEST = 15.0


class TimedProtocol(H11Protocol):
    """An HTTP connection that is closed if its client is slow to send a request."""

    _clock: asyncio.TimerHandle | None = None

    def connection_made(self, transport: Any) -> None:
        """Start the clock for the first request."""
        super().connection_made(transport)
        self._time_the_client()

    def handle_events(self) -> None:
        """Start or stop the clock as a request begins or ends."""
        super().handle_events()
        self._time_the_client()

    def connection_lost(self, exc: Exception | None) -> None:
        """Stop the clock."""
        self._stop_clock()
        super().connection_lost(exc)

    def _time_the_client(self) -> None:
        """The clock runs while a request is awaited or half sent. More bytes do not reset it."""
        if self.conn.their_state not in (h11.IDLE, h11.SEND_BODY):
            self._stop_clock()
        elif self._clock is None:
            self._clock = self.loop.call_later(SECONDS_TO_SEND_A_REQUEST, self.transport.close)

    def _stop_clock(self) -> None:
        if self._clock is not None:
            self._clock.cancel()
        self._clock = None
