"""Usage: go_between.py FRAME ACTION DAEMON [FLAG...]

Stands at a daemon's path. It becomes the new daemon, but a child of it passes on the handover's
frames, and acts just before it would pass on the first one of that kind:

  kill-old, kill-new, kill-both   kill -9
  term-old                        SIGTERM, and it goes on
  hang                            it passes on no more
  later-version                   it raises the version in the offer
  wait:PATH                       it makes PATH, and goes on when that has been removed
"""

import contextlib
import os
import select
import signal
import socket
import struct
import sys
import time

KINDS = {"descriptors": 16, "offer": 17, "caught-up": 20, "connection": 21, "ending": 23, "go": 24,
         "accepted": 32, "loaded": 34, "ready": 35}
HEADER = struct.Struct("<BI")
CONDUIT = 3


def act(action, frame, old, new):
    for victim in {"kill-old": [old], "kill-new": [new], "kill-both": [old, new]}.get(action, []):
        os.kill(victim, signal.SIGKILL)
    if action.startswith("kill"):
        sys.exit()
    if action == "term-old":
        os.kill(old, signal.SIGTERM)
    elif action == "hang":
        select.select([os.pidfd_open(new)], [], [])
        sys.exit()
    elif action == "later-version":
        frame[HEADER.size + 1] += 1
    elif action.startswith("wait:"):
        open(path := action.removeprefix("wait:"), "x").close()
        while os.path.exists(path):
            time.sleep(0.001)


def relay(ends, kind, interfere):
    unread = {end: bytearray() for end in ends}
    while True:
        for source in select.select(ends, [], [])[0]:
            target = ends[source is ends[0]]
            data, descriptors, *_ = socket.recv_fds(source, 1 << 20, 253)
            if not data:
                return
            if descriptors:
                socket.send_fds(target, [HEADER.pack(KINDS["descriptors"], 0)], descriptors)
            for descriptor in descriptors:
                os.close(descriptor)
            held = unread[source]
            held += data
            while len(held) >= HEADER.size and len(held) >= (
                    size := HEADER.size + HEADER.unpack_from(held)[1]):
                frame = held[:size]
                del held[:size]
                if frame[0] == kind:
                    kind = interfere(frame)
                target.sendall(frame)


def main(frame_name, action, *command):
    old, new = os.getppid(), os.getpid()
    ours, theirs = socket.socketpair()
    if os.fork() != 0:
        os.dup2(theirs.fileno(), CONDUIT)
        os.execv(command[0], command)
    theirs.close()
    with contextlib.suppress(ConnectionError):
        relay([socket.socket(fileno=CONDUIT), ours], KINDS[frame_name],
              lambda frame: act(action, frame, old, new))


if __name__ == "__main__":
    main(*sys.argv[1:])
