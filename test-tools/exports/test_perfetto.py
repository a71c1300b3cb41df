"""Perfetto's own schema reads the timeline, which agrees with the report."""

from collections import Counter, defaultdict
from types import SimpleNamespace

from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TracePacket, TrackEvent

from helpers import hostile


def exact(text):
    assert "\0" not in text, "Perfetto cuts a text off at a NUL"
    return text.replace("\ufffd", "\0")


def read(path):
    """The tracks, slices and flows. As Perfetto does, it sorts events by time, and lets an end close the last slice."""
    trace = Trace.FromString(path.read_bytes())
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size, "some field is not in the schema"
    assert trace.packet[0].sequence_flags == TracePacket.SEQ_INCREMENTAL_STATE_CLEARED

    tracks, texts, events = {}, {}, []
    for packet in trace.packet:
        for kind, entries in packet.interned_data.ListFields():
            for entry in entries:
                texts[kind.name, entry.iid] = exact(entry.str.decode() if hasattr(entry, "str") else entry.name)
        if packet.HasField("track_descriptor"):
            tracks[packet.track_descriptor.uuid] = packet.track_descriptor
        else:
            events.append(describe(packet, tracks, texts))

    slices, begun, flows = [], {}, defaultdict(list)
    for event in sorted(events, key=lambda event: event.time):
        if event.raw.type == TrackEvent.TYPE_SLICE_BEGIN:
            assert begun.setdefault(event.track.uuid, event) is event, "two slices overlap on one track"
        elif event.raw.type == TrackEvent.TYPE_SLICE_END:
            slices.append(begun.pop(event.track.uuid))
            slices[-1].length = event.time - slices[-1].time
        else:
            [flow] = event.raw.flow_ids if event.name == "release" else event.raw.terminating_flow_ids
            flows[flow].append(event)
    assert not begun
    assert all([end.name for end in flow] == ["release", "acquire"] for flow in flows.values())
    return SimpleNamespace(tracks=list(tracks.values()), slices=slices, flows=list(flows.values()))


def describe(packet, tracks, texts):
    raw = packet.track_event
    return SimpleNamespace(
        raw=raw,
        time=packet.timestamp,
        track=tracks[raw.track_uuid],
        name=raw.name_iid and texts["event_names", raw.name_iid],
        category="".join(texts["event_categories", iid] for iid in raw.category_iids),
        details={
            texts["debug_annotation_names", detail.name_iid]: texts[
                "debug_annotation_string_values", detail.string_value_iid
            ]
            for detail in raw.debug_annotations
        },
    )


def times(timeline, category):
    sums = Counter()
    for wait in timeline.slices:
        if wait.category == category:
            sums[wait.details["lock"], wait.details["stack"]] += wait.length
    return {key: (time,) for key, time in sums.items()}


def test_blocking(filtered, tmp_path):
    timeline = read(filtered.export("perfetto", tmp_path / "timeline"))
    assert times(timeline, "locks") == filtered.rows("lock,stack", "blocked_ns")


def test_waits_for_work(fleet, tmp_path):
    timeline = read(fleet.export("perfetto", tmp_path / "timeline", "--event", "waits"))
    assert times(timeline, "waits") == fleet.rows("lock,stack", "blocked_ns", event="waits")


def flows(timeline):
    return [tuple((exact(end.track.thread.thread_name), end.time % 10**9) for end in flow) for flow in timeline.flows]


def test_flows_lead_from_release_to_acquisition(two_hosts, tmp_path):
    assert flows(read(two_hosts.export("perfetto", tmp_path / "timeline"))) == 2 * hostile.HANDOFFS


def test_a_wait_that_a_filter_cuts_short_has_no_flow(two_hosts, tmp_path):
    assert flows(read(two_hosts.export("perfetto", tmp_path / "timeline", "--to", "710ns"))) == 2 * hostile.HANDOFFS[:1]


def test_hosts_with_the_same_ids_stay_apart(two_hosts, tmp_path):
    tracks = read(two_hosts.export("perfetto", tmp_path / "timeline")).tracks
    assert all(exact(track.process.process_name).startswith(hostile.NAME) for track in tracks if track.process.pid)
    pids = [track.process.pid for track in tracks if track.HasField("process")]
    threads = [track.thread for track in tracks if track.HasField("thread")]
    assert Counter(thread.pid for thread in threads) == dict.fromkeys(pids, 3)
    assert (pids[0], len({*pids, *(thread.tid for thread in threads)})) == (hostile.PID, 8)


def test_every_slice_of_a_known_trace(two_hosts, tmp_path):
    slices, name = read(two_hosts.export("perfetto", tmp_path / "timeline")).slices, hostile.NAME
    shown = [
        (
            exact(each.track.name or each.track.thread.thread_name),
            each.name,
            each.time - hostile.WALL_OFFSET,
            each.length,
        )
        for each in slices[: len(slices) // 2]
    ]
    assert shown == [
        ("Safepoints", name, 300, 50),
        ("third holds", "holds p.Inner", 150, 250),
        ("second", "blocked on p.Inner", 200, 220),
        ("second holds", f"holds {name}", 50, 650),
        (name, f"blocked on {name}", 100, 630),
        ("second holds", "holds p.Inner", 420, 330),
        ("Dropped events", "events are missing", 900, 20),
    ]
    assert (slices[4].details["owner"], slices[4].details["owner_line"]) == ("second", "p.Cache.<init>(Cache.java:2)")
