"""TCP proxies in front of the ports that nodes and members reach each other on, so that the way
between any two of those processes can be cut."""

import asyncio
import contextlib
import os
import threading
from pathlib import Path


def _sockets_of(pid):
    links = set()
    with contextlib.suppress(OSError):
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            with contextlib.suppress(OSError):
                links.add(os.readlink(descriptor))
    return links


def _socket_between(from_port, to_port):
    """As /proc/PID/fd names it."""
    with open("/proc/net/tcp") as table:
        for fields in map(str.split, table):
            if fields[1].endswith(f":{from_port:04X}") and fields[2].endswith(f":{to_port:04X}"):
                return f"socket:[{fields[9]}]"


class Route:
    """The way between two processes, in both directions."""

    def __init__(self):
        self.is_open = asyncio.Event()
        self.is_open.set()
        self.rejects = False
        self.transports = set()

    def reset_connections(self):
        for transport in list(self.transports):
            transport.abort()

    async def carry(self, reader, writer):
        with contextlib.suppress(OSError):
            while data := await reader.read(1 << 18):
                await self.is_open.wait()
                writer.write(data)
                await writer.drain()
        await self.is_open.wait()
        writer.close()


class Network:
    def __init__(self, pids):
        """`pids` gives the id of each running process, by name. All come from one address, so a
        proxy tells who has connected by whose socket it is."""
        self._pids = pids
        self._routes = {}
        self._tasks = set()
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    def add_proxy(self, name, port):
        """For a port of the process of that name. Returns the proxy's port."""
        def serve(reader, writer):
            task = self._loop.create_task(self._serve(name, port, reader, writer))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.remove)

        server = self._run(asyncio.start_server(serve, "127.0.0.1", 0))
        return server.sockets[0].getsockname()[1]

    def cut(self, names, others, silently):
        """Silently, nothing arrives until `heal`. Otherwise connections are closed at once."""
        async def cut():
            for route in (self._route(name, other) for name in names for other in others):
                if silently:
                    route.is_open.clear()
                else:
                    route.rejects = True
                    route.reset_connections()

        self._run(cut())

    def heal(self):
        async def heal():
            for route in self._routes.values():
                route.rejects = False
                route.is_open.set()

        self._run(heal())

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    def _route(self, name, other):
        return self._routes.setdefault(frozenset((name, other)), Route())

    def _caller(self, writer):
        """None if it has closed its socket already."""
        ends = writer.get_extra_info("peername"), writer.get_extra_info("sockname")
        socket = ends[0] and _socket_between(ends[0][1], ends[1][1])
        return next((name for name, pid in self._pids().items() if socket in _sockets_of(pid)),
                    None)

    async def _serve(self, name, port, reader, writer):
        with contextlib.closing(writer), contextlib.suppress(OSError):
            if not (caller := self._caller(writer)):
                return
            route = self._route(name, caller)
            await route.is_open.wait()
            if route.rejects:
                return
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", port)
            transports = {writer.transport, far_writer.transport}
            route.transports |= transports
            await asyncio.gather(route.carry(reader, far_writer), route.carry(far_reader, writer))
            route.transports -= transports
