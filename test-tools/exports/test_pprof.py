"""`go tool pprof` reads the profiles, and agrees with the report."""

import os
import re
import shutil

import pytest

from helpers import hostile, manual
from helpers.command import run


def pprof(profile, *options):
    return run("go", "tool", "pprof", *options, profile)


def top(profile, *options):
    return pprof(profile, "-top", "-nodefraction=0", *options)


def total(profile, *options):
    return int(re.search(r"% of (\d+)\w* total", top(profile, *options))[1])


def test_filters(filtered, tmp_path):
    profile = filtered.export("pprof", tmp_path / "profile")
    assert total(profile, "-unit=ns") == filtered.report()["total_ns"]
    assert ("Filters: " in top(profile)) == bool(filtered.filters)


@pytest.mark.parametrize(
    ("options", "aspect"),
    [
        ("--side owner", "owner-stack"),
        ("--side waiter", "stack"),
        ("--side owner-activity", "owner-activity"),
        ("--side root-owner", "root-owner-stack"),
        ("--event waits", "owner-stack"),
    ],
)
def test_each_stack_has_the_time_of_the_report(fleet, tmp_path, options, aspect):
    listing = pprof(fleet.export("pprof", tmp_path / "profile", *options.split()), "-raw").replace(hostile.NAME, "ODD")
    samples, locations = listing.split("\nLocations\n")
    frames = {
        number: name if name.startswith("[") else f"{name}:{line}"
        for number, name, line in re.findall(r"^ *(\d+): 0x0 M=1 (\S+) \S*?:(\d+)", locations, re.MULTILINE)
    }
    times = {}
    for time, numbers in re.findall(r"^ *(\d+) +\d+: ([\d ]+)$", samples, re.MULTILINE):
        stack = ";".join(frames[number] for number in reversed(numbers.split()))
        times[stack] = times.get(stack, 0) + int(time)
    report = fleet.rows(aspect, "blocked_ns", event="waits" if "waits" in options else "locks")
    assert times == {stack.replace(hostile.NAME, "ODD"): time for (stack,), (time,) in report.items()}


def test_the_waiters_side_counts_the_waits(fleet, tmp_path):
    profile = fleet.export("pprof", tmp_path / "profile", "--side", "waiter")
    assert total(profile, "-sample_index=contentions") == sum(
        count for (count,) in fleet.rows("kind", "count").values()
    )


def test_allocations(fleet, tmp_path):
    profile, report = fleet.export("pprof", tmp_path / "profile", "--event", "alloc"), fleet.report("--event", "alloc")
    assert total(profile, "-unit=B") == report["total_bytes"]
    for index, figure in (("inuse", "live"), ("survivor", "survivor"), ("recent", "recent")):
        assert total(profile, "-unit=B", f"-sample_index={index}_space") == report[f"{figure}_bytes"]


def test_methods(fleet, tmp_path):
    profile = fleet.export("pprof", tmp_path / "profile", "--event", "methods")
    times, samples = zip(*fleet.rows("thread", "self_ns", "samples", event="methods").values(), strict=True)
    assert (total(profile, "-unit=ns"), total(profile, "-sample_index=samples")) == (sum(times), sum(samples))


def test_names_tags_and_loss(two_hosts, tmp_path):
    profile, name = two_hosts.export("pprof", tmp_path / "profile"), hostile.NAME
    shown = top(profile)
    assert f"{name}.{name}\n" in shown
    assert "p.Cache.<init>\n" in shown
    assert f"The tracer dropped {2 * hostile.DROPPED} events." in shown
    assert "accounting for 440ns" in top(profile, "-unit=ns", "-tagfocus=lock-class=p.Inner")


def test_the_commands_of_the_manual_run(fleet, tmp_path, monkeypatch):
    shutil.copy(fleet.traces[0], tmp_path / "app.evt")
    (tmp_path / "evtrace").symlink_to(fleet.program)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    shown = run("bash", "-e", "-c", "".join(manual.blocks("sh")), folder=tmp_path)
    assert "p.Disk.read Disk.java:4" in shown
    assert "thread-group: Total" in shown
