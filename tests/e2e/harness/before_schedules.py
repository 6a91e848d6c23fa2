"""A Haricot from before schedules, expiry, groups and kept keys."""

import re

from harness.stand_ins import Rewritten, StandIn, relay

_VERB = re.compile(rb"^(?=\w+-(schedule|group|key)s?\b)", re.MULTILINE)
_OPTION = re.compile(rb" (?=(ttl|on-expiry|keep-failed|key-by|key-ttl|on-duplicate|group|wait-for|"
                     rb"expires-in)=)")


def before_schedules(daemon, cleanup):
    """The daemon, behind a relay that misspells those commands and options."""
    def misspell(data):
        return _OPTION.sub(b" x", _VERB.sub(b"x", data))

    return StandIn(lambda peer: relay(Rewritten(peer, misspell), daemon), cleanup)
