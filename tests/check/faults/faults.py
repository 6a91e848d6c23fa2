"""The faults. Each function brings one about, and says what the promise allows for it."""

import contextlib
import dataclasses
import os
import signal
import time

FAULTS = []


@dataclasses.dataclass
class Allowance:
    """As `Fault` in tests/cluster/load/history.hpp."""
    lost: tuple = ()
    is_total: bool = False
    pause: float = 3
    leaves_majority: bool = True
    times_out: bool = False
    # Seconds until it is healed. None is until there is service again.
    length: float = None


def fault(name, weight):
    """It comes `weight` times in each round through all faults."""
    def add(function):
        FAULTS.extend([(name, function)] * weight)
        return function
    return add


def victim(machines, dice):
    """A node, mostly the leader, and the member on its machine."""
    node = machines.cluster.leader() if dice.random() < 0.6 else dice.choice(machines.nodes)
    return node, machines.members[machines.nodes.index(node)]


def victim_member(machines, dice):
    return machines.etcd.leader() if dice.random() < 0.6 else dice.choice(machines.members)


def cut(machines, dice, some, others):
    machines.network.cut([each.name for each in some],
                         [each.name for each in others if each not in some],
                         silently=dice.random() < 0.7)


def add_losses(verb):
    @fault(f"{verb} a node", 4)
    def lose_node(machines, dice):
        node, _ = victim(machines, dice)
        getattr(node, verb)()
        return Allowance(lost=(node,), is_total=True)

    @fault(f"{verb} a member", 3)
    def lose_member(machines, dice):
        getattr(victim_member(machines, dice), verb)()
        return Allowance()

    @fault(f"{verb} a machine", 5)
    def lose_machine(machines, dice):
        node, member = victim(machines, dice)
        getattr(member, verb)()
        getattr(node, verb)()
        return Allowance(lost=(node,), is_total=True)


add_losses("kill")
add_losses("freeze")


@fault("cut off a machine", 5)
def cut_machine(machines, dice):
    node, member = victim(machines, dice)
    cut(machines, dice, [node, member], machines.nodes + machines.members)
    return Allowance(lost=(node,), is_total=True)


@fault("cut a node from the others", 4)
def cut_from_peers(machines, dice):
    node, _ = victim(machines, dice)
    leader = machines.cluster.leader()
    cut_from_leader = machines.cluster.followers() if node is leader else [node]
    cut(machines, dice, [node], machines.nodes)
    return Allowance(lost=tuple(cut_from_leader), length=dice.uniform(0.5, 4.5))


@fault("cut a node from etcd", 4)
def cut_from_etcd(machines, dice):
    node, _ = victim(machines, dice)
    cut(machines, dice, [node], machines.members)
    return Allowance(lost=(node,))


@fault("step down", 5)
def step_down(machines, dice):
    with contextlib.closing(dice.choice(machines.nodes).connect()) as connection:
        connection.send("step-down")
        assert connection.read_status() == "STEPPED_DOWN"
    return Allowance(pause=0.3)


@fault("SIGTERM to a node", 4)
def terminate(machines, dice):
    node, _ = victim(machines, dice)
    node.stop()
    return Allowance(lost=(node,), is_total=True, pause=0.3)


@fault("kill or freeze two members", 1)
def lose_majority(machines, dice):
    for member in dice.sample(machines.members, 2):
        dice.choice([member.kill, member.freeze])()
    # A frozen member stops only when its threads have taken the signal.
    time.sleep(0.1)
    if dice.random() < 0.3:
        return Allowance(pause=13, leaves_majority=False, times_out=True, length=14)
    return Allowance(pause=6, leaves_majority=False, length=3)


@fault("kill all six", 2)
def kill_all(machines, dice):
    everything = machines.nodes + machines.members
    pids = machines.pids()
    for each in dice.sample(everything, len(everything)):
        os.kill(pids[each.name], signal.SIGKILL)
    for each in everything:
        each.kill()
    return Allowance(lost=tuple(machines.nodes), leaves_majority=False, length=0)
