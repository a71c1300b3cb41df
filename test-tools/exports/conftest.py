from pathlib import Path

import pytest

from helpers import hostile, manual
from helpers.command import Evtrace

FIXTURES = sorted((manual.ROOT / "rust/cli/tests/fixtures").glob("version-*.evt"))


def pytest_addoption(parser):
    parser.addoption("--evtrace", type=Path, required=True, help="the command to test")
    parser.addoption("--jdk", type=Path, help="the JDK that reads JFR")
    parser.addoption("--jmc", type=Path, help="the folder of Mission Control's jars")
    parser.addoption("--collector", type=Path, help="the program that is built from collector/")
    parser.addoption("--also", type=Path, action="append", default=[], help="a further trace to export")


@pytest.fixture(scope="session")
def two_hosts(pytestconfig, tmp_path_factory):
    """Two small traces with hostile names."""
    traces = [tmp_path_factory.mktemp("host") / "hostile.evt" for _ in range(2)]
    for host, trace in enumerate(traces):
        trace.write_bytes(hostile.trace(host))
    return Evtrace(pytestconfig.option.evtrace, traces)


@pytest.fixture(scope="session")
def fleet(pytestconfig, two_hosts):
    """Those, and traces of real JVMs."""
    return Evtrace(two_hosts.program, [*two_hosts.traces, *FIXTURES, *pytestconfig.option.also])


@pytest.fixture(
    scope="session",
    params=[
        "",
        "--from 300ns --to 710ns",
        "--from 1ms --to 50ms",
        "--owner second",
        "--frame p.Disk --lock-class Inner",
    ],
)
def filtered(request, fleet):
    evtrace = Evtrace(fleet.program, fleet.traces, request.param.split())
    assert evtrace.report()["total_ns"] > 0
    return evtrace
