"""TLS for the clusters that weft starts, in which other users could otherwise run code."""

import ssl
from typing import Any

import distributed


def _accepting_eof(arguments: dict[str, Any]) -> dict[str, Any]:
    arguments["ssl_context"].options |= getattr(ssl, "OP_IGNORE_UNEXPECTED_EOF", 0)
    return arguments


class Security(distributed.Security):  # type: ignore[misc]
    """Dask ends a connection without TLS's farewell, and OpenSSL answers that with an alert.

    If the alert cannot be sent, Python reports its error for the thread's other connections too.
    Dask's messages have their own lengths, so a cut one is noticed without the farewell.
    """

    def get_connection_args(self, role: str) -> dict[str, Any]:
        return _accepting_eof(super().get_connection_args(role))

    def get_listen_args(self, role: str) -> dict[str, Any]:
        return _accepting_eof(super().get_listen_args(role))
