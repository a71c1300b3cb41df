"""The JDK's `RecordingFile` and Mission Control's parser read the JFR export, and agree with the report."""

import subprocess
from collections import Counter, namedtuple

import pytest

from helpers import hostile
from helpers.command import Evtrace, run

Group = namedtuple("Group", "fields count nanos weight micros")
BLOCKED = ("jdk.JavaMonitorEnter", "jdk.ThreadPark")
BLAME = ("evtrace.Blame",)


@pytest.fixture(scope="session")
def read(pytestconfig, tmp_path_factory):
    """Exports, and gives what each of the two readers makes of the file."""
    options, file = pytestconfig.option, tmp_path_factory.mktemp("jfr") / "app.jfr"
    command = [options.jdk / "bin/java", "-XX:TieredStopAtLevel=1", "-cp", options.jmc / "*", "jfr/Totals.java"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as java:

        def read(evtrace, *options):
            print(evtrace.export("jfr", file, *options), file=java.stdin, flush=True)
            readers = {"jdk": [], "jmc": []}
            while (line := java.stdout.readline()) != "\n":
                reader, *words = line.split()
                fields = {name: bytes.fromhex(text).decode() for name, text in (word.split("=") for word in words[4:])}
                readers[reader].append(Group(fields, *map(int, words[:4])))
            return readers.values()

        yield read


def eras(evtrace):
    """The JDK's reader rounds times that lie more than 104 days from a file's first, as those of the fleet do."""
    return [Evtrace(evtrace.program, traces, evtrace.filters) for traces in (evtrace.traces[:2], evtrace.traces[2:])]


def plain(name):
    """A class file has a slash for each dot, so a reader shows a dot for each slash."""
    return name.replace("/", ".")


def sums(groups, types, field, figure="nanos"):
    totals = Counter()
    for group in groups:
        if group.fields["type"] in types:
            totals[plain(group.fields[field])] += getattr(group, figure)
    return totals


def reported(evtrace, aspect, figure="blocked_ns", event="locks"):
    totals = Counter()
    for (key,), (amount,) in evtrace.rows(aspect, figure, event=event).items():
        totals[plain(key)] += amount
    return totals


def test_waits_and_blame_have_the_time_of_the_report(filtered, read):
    for era in eras(filtered):
        waiters, owners, threads = (reported(era, aspect) for aspect in ("stack", "owner-stack", "thread"))
        assert owners.total() == era.report()["total_ns"]
        for groups in read(era):
            assert sums(groups, BLOCKED, "stackTrace") == waiters
            assert sums(groups, BLAME, "stackTrace") == owners
            assert sums(groups, BLOCKED, "eventThread") == sums(groups, BLAME, "waiter") == threads


def test_locks_keep_their_kinds_names_and_number(fleet, read):
    for era in eras(fleet):
        monitors = era.rows("kind", "blocked_ns", "count")["monitor",]
        for groups in read(era):
            assert tuple(sums(groups, BLOCKED, "type", it)[BLOCKED[0]] for it in ("nanos", "count")) == monitors
            assert sums(groups, BLAME, "lockName") == reported(era, "lock-name")
            assert sorted(sums(groups, BLAME, "address").values()) == sorted(reported(era, "lock").values())


def test_waits_for_work_come_only_when_asked_for(fleet, read):
    for era in eras(fleet):
        for groups in read(era, "--event", "waits"):
            waits = sums(groups, ("jdk.JavaMonitorWait", "jdk.ThreadPark"), "stackTrace")
            assert waits == reported(era, "stack", event="waits")
            assert sums(groups, BLAME, "stackTrace") == reported(era, "owner-stack", event="waits")


def test_samples(fleet, read):
    for groups in read(fleet):
        allocated = sums(groups, ["jdk.ObjectAllocationSample"], "stackTrace", "weight")
        assert allocated == reported(fleet, "stack", "bytes", "alloc")
        ran = sums(groups, ["jdk.ExecutionSample"], "stackTrace", "count")
        assert ran == reported(fleet, "stack", "samples", "methods")


def test_names_owners_times_and_loss(two_hosts, read):
    for groups in read(two_hosts):
        (enter, _) = sorted((it for it in groups if it.fields["type"] == BLOCKED[0]), key=lambda it: it.micros)
        assert (enter.fields["eventThread"], enter.fields["previousOwner"]) == (hostile.NAME, "second")
        assert (plain(enter.fields["monitorClass"]), enter.micros) == (plain(hostile.NAME), hostile.WALL_OFFSET // 1000)
        assert sums(groups, BLAME, "eventThread")["third"] == reported(two_hosts, "owner")["third"]
        assert sums(groups, ["evtrace.Loss"], "count", "count") == {str(hostile.DROPPED): 2}
        assert sums(groups, ["evtrace.Recording"], "program") == {plain(hostile.NAME): 2000}


def test_chunks_that_begin_at_the_same_instant_all_count(fleet, read, tmp_path):
    trace = tmp_path / "busy.evt"
    trace.write_bytes(hostile.trace(0, ticks=800_000))
    for groups in read(Evtrace(fleet.program, [trace])):
        assert sums(groups, ["jdk.ExecutionSample"], "type", "count").total() == 800_000


def test_jfr_print(pytestconfig, fleet, tmp_path):
    jfr, file = pytestconfig.option.jdk / "bin/jfr", fleet.export("jfr", tmp_path / "app.jfr", "--to", "1ms")
    shown = run(jfr, "print", file)
    for part in (
        "evtrace.Blame {",
        "p.Disk.read() line: 4",
        "parkedClass = p.Inner",
        "timeout = N/A",
        "duration = 0.000",
    ):
        assert part in shown
