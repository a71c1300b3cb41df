"""The OpenTelemetry Collector's receiver takes the export and what `push` sends, and both agree with the report."""

import http.client
import os
import shutil
import subprocess
from collections import Counter
from itertools import pairwise

import pytest

from helpers import hostile, otlp
from helpers.command import Evtrace, run

# Each profile, with the report's event, aspect and figure.
KINDS = {
    "lock_blame": ("locks", "owner-stack", "blocked_ns"),
    "lock_wait": ("locks", "stack", "blocked_ns"),
    "work_blame": ("waits", "owner-stack", "blocked_ns"),
    "work_wait": ("waits", "stack", "blocked_ns"),
    "alloc_space": ("alloc", "stack", "bytes"),
    "cpu": ("methods", "stack", "self_ns"),
}


@pytest.fixture(autouse=True)
def no_variables(monkeypatch):
    for name in [name for name in os.environ if name.startswith("OTEL_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def collector(pytestconfig):
    return lambda *options, **more: otlp.receiver(pytestconfig.option.collector, *options, **more)


@pytest.fixture(scope="session")
def recorded(pytestconfig, tmp_path_factory):
    folder, options = tmp_path_factory.mktemp("series"), pytestconfig.option
    run(options.jdk / "bin/javac", "-d", folder, "collector/Busy.java")
    settings = ("-o", f"{folder}/traces/", "--period", "1s", "--events", "locks+waits+alloc+methods")
    run(options.evtrace, "record", *settings, "--", options.jdk / "bin/java", "-cp", folder, "Busy")
    return folder / "traces"


@pytest.fixture
def series(pytestconfig, recorded, tmp_path):
    """A real JVM's folder, of which nothing has been sent."""
    return Evtrace(pytestconfig.option.evtrace, [shutil.copytree(recorded, tmp_path / "traces")])


def push(series, url, **variables):
    env = {f"OTEL_EXPORTER_OTLP_{name}": str(value) for name, value in variables.items()}
    command = [series.program, "push", *series.traces, "--once", "--to", url]
    return subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True)


def ended(process):
    said = process.communicate(timeout=120)[1]
    return process.returncode, said


def post(receiver, file):
    connection = http.client.HTTPConnection("127.0.0.1", receiver.port)
    connection.request("POST", "/v1development/profiles", file.read_bytes(), {"Content-Type": "application/x-protobuf"})
    assert connection.getresponse().status == 200
    return receiver.take()


def sums(profiles, kind, by="stack"):
    totals = Counter()
    for sample in (sample for profile in profiles if profile.kind == kind for sample in profile.samples):
        totals[sample[by]] += sample["value"]
    return totals


def reported(evtrace, event, aspect, figure):
    return {key: amount for (key,), (amount,) in evtrace.rows(aspect, figure, event=event).items()}


def assert_agree(profiles, evtrace, kinds=KINDS):
    assert len({profile.id for profile in profiles}) == len(profiles)
    for kind in kinds:
        assert sums(profiles, kind) == reported(evtrace, *KINDS[kind]) != {}, kind


def assert_series_agrees(profiles, series):
    assert_agree(profiles, series, ["lock_blame", "lock_wait", "alloc_space", "cpu"])
    # The Finalizer has waited since before the recording, which the agent learns only at the end.
    waits = reported(series, "waits", "thread-group", "blocked_ns")
    for kind in ("work_blame", "work_wait"):
        assert sums(profiles, kind, "evtrace.thread.group")["Thread"] == waits["Thread"]


class TestCollector:
    def test_the_export(self, collector, fleet, tmp_path):
        with collector() as receiver:
            profiles = post(receiver, fleet.export("otlp", tmp_path / "request"))
        assert_agree(profiles, fleet)
        assert sums(profiles, "lock_wait", "evtrace.lock.name") == reported(fleet, "locks", "lock-name", "blocked_ns")
        assert sums(profiles, "alloc_space", "evtrace.object.class") == reported(fleet, "alloc", "class", "bytes")

    def test_filters(self, collector, filtered, tmp_path):
        with collector() as receiver:
            profiles = post(receiver, filtered.export("otlp", tmp_path / "request", "--event", "locks"))
        assert_agree(profiles, filtered, ["lock_blame", "lock_wait"])
        assert ("evtrace.filters" in profiles[0].attributes) == bool(filtered.filters)

    def test_names_resources_and_loss(self, collector, two_hosts, tmp_path):
        with collector() as receiver:
            first, *_ = post(receiver, two_hosts.export("otlp", tmp_path / "request", "--host", "web-1"))
        names = {"service.name": hostile.NAME, "process.runtime.description": hostile.NAME}
        assert first.resource == names | {"host.name": "web-1", "process.pid": str(hostile.PID)}
        assert (first.kind, first.start, first.duration) == ("lock_blame", hostile.WALL_OFFSET, 1000)
        assert first.attributes == {"evtrace.dropped_events": str(hostile.DROPPED)}

    def test_the_files_of_a_series_add_up_to_its_report(self, collector, series):
        with collector() as receiver:
            assert ended(push(series, receiver.url, COMPRESSION="gzip")) == (0, "")
            profiles = receiver.take()
            assert (ended(push(series, receiver.url)), receiver.take()) == ((0, ""), [])
        assert_series_agrees(profiles, series)
        spans = sorted({(profile.start, profile.duration) for profile in profiles})
        assert len(spans) >= 3 and all(
            abs(start + length - then) < 10**6 for (start, length), (then, _) in pairwise(spans)
        )

    def test_a_collector_that_is_down_busy_and_refusing_loses_nothing(self, collector, series):
        port = otlp.free_port()
        first = push(series, f"http://127.0.0.1:{port}")
        assert "Connection refused" in first.stderr.readline()
        with collector("-answers=ok,unavailable,throttled,ok,invalid", port=port) as receiver:
            status, said = ended(first)
            assert status == 1 and "the queue is full" in said and "too fast; trying again in 1.00 s" in said
            assert "400 Bad Request: no such tenant" in said
            assert ended(push(series, receiver.url)) == (0, "")
            assert_series_agrees(receiver.take(), series)

    def test_tls(self, collector, series, tmp_path):
        def certificate(name):
            cert, key = tmp_path / f"{name}.pem", tmp_path / f"{name}.key"
            options = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -addext subjectAltName=IP:127.0.0.1"
            extra = ("-addext", "basicConstraints=CA:FALSE", "-subj", f"/CN={name}", "-out", cert, "-keyout", key)
            run("openssl", *options.split(), *extra)
            return cert, key

        (server, server_key), (client, client_key) = certificate("server"), certificate("client")
        with collector("-cert", server, "-key", server_key, "-clients", client) as receiver:
            url, own = receiver.url.replace("http", "https"), {"CLIENT_CERTIFICATE": client, "CLIENT_KEY": client_key}
            status, said = ended(push(series, url, CERTIFICATE=client, **own))
            assert status == 1 and "TLS failed" in said and said.count("\n") == 1
            assert ended(push(series, url, CERTIFICATE=server, **own | {"CLIENT_KEY": server_key}))[0] == 2
            assert receiver.take() == []
            assert ended(push(series, url, CERTIFICATE=server, **own)) == (0, "")
            assert_agree(receiver.take(), series, ["lock_blame"])
