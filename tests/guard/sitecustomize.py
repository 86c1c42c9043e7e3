"""Put on the path of every process that the tests start: it refuses and records any address beyond loopback."""

import os
import sys

_LOOPBACK = ("127.0.0.1", "::1", "localhost", b"127.0.0.1", b"localhost", None)


def _watch(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    else:
        return
    if host not in _LOOPBACK:
        with open(os.environ["NETWORK_LOG"], "a") as log:  # noqa: PTH123
            print(event, host, sys.argv, file=log)
        raise OSError(f"the tests allow loopback only, not {host}")


sys.addaudithook(_watch)
