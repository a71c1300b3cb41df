//! What is written reads back, and no damage stops a reader.

use evtrace_format::chunk::{FILE_HEADER, seal};
use evtrace_format::*;

const EVENTS_PER_CHUNK: u64 = 5;

fn definitions(depth: usize) -> Vec<Definition> {
    let frames = (0..depth as u32).map(|line| Frame { method: MethodId(1), line }).collect();
    vec![
        Definition::Method(Method { class: "p.A".into(), name: "f".into(), file: "A.java".into() }),
        Definition::Stack(Stack { frames, truncated: true }),
        Definition::Thread(Thread { java_id: 7, name: "é".repeat(600), is_virtual: true }),
        Definition::Lock(Lock { serial: 9, kind: LockKind::Monitor, class: "p.L".into(), name: String::new() }),
    ]
}

fn begin(wait: u32, time: u64) -> Event {
    let (stack, thread, lock) = (StackId(2), ThreadId(3), LockId(4));
    WaitBegin { wait: WaitId(wait), lock, thread, stack, timed: false, age: Nanos::ZERO }.at(Nanos(time))
}

fn records(sequence: u64, last: bool, events: &[Event], depth: usize) -> Vec<u8> {
    let mut out = Vec::new();
    let (start, end) = (Nanos(sequence * 100), Nanos(sequence * 100 + 100));
    ChunkInfo { sequence, start, end, settled: end, last, ..ChunkInfo::default() }.write(&mut out);
    let mut encoder = Encoder::default();
    events.iter().for_each(|&event| encoder.write(event, &definitions(depth), &mut out));
    out
}

fn file(chunks: &[Vec<u8>]) -> Vec<u8> {
    [FILE_HEADER.to_vec(), chunks.concat()].concat()
}

fn three_chunks() -> Vec<Vec<u8>> {
    let events = |chunk: u64| (0..EVENTS_PER_CHUNK).map(|i| begin(1, chunk * 100 + i)).collect::<Vec<_>>();
    (0..3).map(|chunk| seal(&records(chunk, chunk == 2, &events(chunk), 2))).collect()
}

fn read(bytes: &[u8]) -> (Vec<Event>, Summary, Catalog) {
    let mut catalog = Catalog::default();
    let mut reader = TraceReader::open(bytes, &mut catalog).unwrap();
    let mut events = Vec::new();
    while let Some(item) = reader.next(&mut catalog) {
        if let Item::Event(event) = item {
            events.push(event);
        }
    }
    (events, reader.summary().clone(), catalog)
}

fn begins(events: &[Event]) -> u64 {
    events.iter().filter(|event| matches!(event.body, Body::WaitBegin(_))).count() as u64
}

fn first_warning(chunk: Vec<u8>) -> String {
    read(&file(&[chunk])).1.warnings[0].to_string()
}

#[test]
fn definitions_read_back() {
    let (events, summary, catalog) = read(&file(&[seal(&records(0, true, &[begin(1, 5)], 600))]));
    let Body::WaitBegin(begin) = events[0].body else { panic!() };
    let stack = catalog.stack(begin.stack).unwrap();
    assert_eq!((stack.frames.len(), stack.frames[599].line, stack.truncated), (600, 599, true));
    assert_eq!(catalog.method(stack.frames[599].method).unwrap().class, "p.A");
    assert_eq!(catalog.thread(begin.thread).unwrap().name, "é".repeat(512));
    assert_eq!(catalog.lock(begin.lock).unwrap().serial, 9);
    assert!(!summary.truncated());
}

#[test]
fn overlapping_chunks_merge_in_time_order_and_share_ids() {
    let first = seal(&records(0, false, &[begin(1, 10), begin(3, 90)], 1));
    let second = seal(&records(1, true, &[begin(2, 50), begin(4, 150)], 1));
    let (events, ..) = read(&file(&[first, second]));
    let waits: Vec<_> = events.iter().map(|e| if let Body::WaitBegin(b) = e.body { b } else { panic!() }).collect();
    assert_eq!(waits.iter().map(|begin| begin.wait.0).collect::<Vec<_>>(), [1, 2, 3, 4]);
    assert_eq!((waits[0].lock, waits[0].stack), (waits[1].lock, waits[1].stack));
}

#[test]
fn a_cut_at_any_byte_yields_every_whole_chunk() {
    let chunks = three_chunks();
    let whole = file(&chunks);
    for cut in 1..whole.len() {
        let complete = (1..=3).filter(|&count| file(&chunks[..count]).len() <= cut).count() as u64;
        let (events, summary, _) = read(&whole[..cut]);
        assert_eq!(begins(&events), complete * EVENTS_PER_CHUNK, "cut at {cut}");
        assert_eq!(summary.warnings, [Warning::CutOff], "cut at {cut}");
    }
}

#[test]
fn damage_to_any_byte_costs_only_its_chunk() {
    let whole = file(&three_chunks());
    for position in FILE_HEADER.len()..whole.len() {
        let mut damaged = whole.clone();
        damaged[position] ^= 0x41;
        let (events, summary, _) = read(&damaged);
        assert_eq!(begins(&events), 2 * EVENTS_PER_CHUNK, "byte {position}");
        assert!(matches!(summary.warnings[0], Warning::Damaged { .. }), "byte {position}");
    }
}

#[test]
fn a_missing_chunk_is_a_loss() {
    let mut chunks = three_chunks();
    chunks[1].truncate(30);
    let (events, summary, _) = read(&file(&chunks));
    assert!(events.contains(&Loss { span: Nanos(100), count: 0 }.at(Nanos(100))));
    assert_eq!((begins(&events), summary.truncated()), (2 * EVENTS_PER_CHUNK, true));
}

#[test]
fn impossible_chunk_sizes_are_refused() {
    for (size, complaint) in [(0, "size zero"), (u32::MAX, "16 MiB")] {
        let mut chunk = three_chunks().remove(0);
        chunk[4..8].copy_from_slice(&size.to_le_bytes());
        assert!(first_warning(chunk).contains(complaint));
    }
}

#[test]
fn impossible_records_are_refused() {
    let huge = [0xff, 0xff, 0xff, 0xff, 0x7f];
    let cases = [
        (vec![18, 0], "size zero"),
        ([&[18][..], &huge].concat(), "4096 bytes"),
        ([&[2, 6, 1][..], &huge].concat(), "1024 bytes"),
        ([&[3, 7, 1, 0][..], &huge].concat(), "65535 frames"),
    ];
    for (record, complaint) in cases {
        let warning = first_warning(seal(&[records(0, true, &[], 0), record].concat()));
        assert!(warning.contains(complaint), "{warning}");
    }
}

#[test]
fn unknown_events_and_fields_are_skipped() {
    let unknown_type = [99, 3, 5, 1, 2];
    let wait_end_with_a_new_field = [18, 4, 5, 1, 1, 42];
    let bytes = [&records(0, true, &[], 0)[..], &unknown_type, &wait_end_with_a_new_field].concat();
    let (events, summary, _) = read(&file(&[seal(&bytes)]));
    assert_eq!(events, [WaitEnd { wait: WaitId(1), outcome: Outcome::Acquired }.at(Nanos(10))]);
    assert_eq!((summary.unknown_events, summary.truncated()), (1, false));
}

#[test]
fn what_is_no_trace_is_named() {
    let error = |bytes: &[u8]| TraceReader::open(bytes, &mut Catalog::default()).err().unwrap().to_string();
    assert_eq!(error(b""), "the file is empty");
    assert_eq!(error(b"FLR\0\0\x02\0\x01"), "not an evtrace trace: it is a JFR recording");
    assert_eq!(error(b"hello"), "not an evtrace trace");
    assert!(error(b"EVTRACE\0\x02\0\0\0").contains("format version 2"));
}

#[test]
fn scrambled_records_never_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    let original = records(0, true, &[begin(1, 1), begin(2, 2)], 3);
    let refused = (0..300).filter(|_| {
        let mut bytes = original.clone();
        bytes[random.usize(..60)] = random.u8(..);
        read(&file(&[seal(&bytes)])).1.truncated()
    });
    assert!(refused.count() > 50);
}

#[test]
fn the_largest_event_fits_its_limit() {
    let (most, lock, thread, stack) = (Nanos(u64::MAX), LockId(u32::MAX), ThreadId(u32::MAX), StackId(u32::MAX));
    let (at_least, shared, unfinished, sampling) = (true, true, true, Sampling::Sample);
    let hold = Hold {
        lock,
        thread,
        stack,
        duration: most,
        at_least,
        shared,
        unfinished,
        sampling,
        oldest: most,
        length: most,
    };
    let run = ShortHolds { lock, age: most, span: most, held: most, count: u32::MAX };
    for event in [hold.at(most), run.at(most)] {
        let mut out = Vec::new();
        event.write(Nanos::ZERO, &mut out);
        assert!(out.len() <= limits::EVENT_BYTES);
    }
}

#[test]
fn large_chunks_that_are_decoded_ahead_keep_their_order_and_their_damage() {
    const EVENTS: u64 = 5_000;
    let chunk = |number: u64| {
        let events: Vec<_> = (0..EVENTS).map(|i| begin(number as u32, i * 500 / EVENTS)).collect();
        let records = records(number, number == 5, &events, 1);
        seal(&records[..records.len() - usize::from(number == 3)])
    };
    let (events, summary, _) = read(&file(&(0..6).map(chunk).collect::<Vec<_>>()));
    assert_eq!((begins(&events), summary.chunks, summary.warnings.len()), (5 * EVENTS, 5, 1));
    let order = events.iter().filter_map(|event| {
        if let Body::WaitBegin(begin) = event.body { Some((event.time, begin.wait)) } else { None }
    });
    assert!(order.is_sorted());
}

#[test]
fn a_field_that_a_record_lacks_is_zero() {
    let (hold_without_its_last_six, thread_without_its_flag) = ([19, 4, 5, 0, 1, 0], [4, 4, 1, 7, 1, b't']);
    let bytes = [&records(0, true, &[], 0)[..], &thread_without_its_flag, &hold_without_its_last_six].concat();
    let (events, summary, catalog) = read(&file(&[seal(&bytes)]));
    assert_eq!(events, [Hold { thread: ThreadId(1), ..Hold::default() }.at(Nanos(5))]);
    assert_eq!(catalog.thread(ThreadId(1)), Some(&Thread { java_id: 7, name: "t".into(), is_virtual: false }));
    assert!(!summary.truncated());
}

fn chunk_with(sequence: u64, change: impl FnOnce(&mut ChunkInfo), pending: Option<Event>) -> Vec<u8> {
    let (mut out, start, end) = (Vec::new(), Nanos(sequence * 100), Nanos(sequence * 100 + 100));
    let mut info = ChunkInfo { sequence, start, end, ..ChunkInfo::default() };
    change(&mut info);
    info.write(&mut out);
    pending.inspect(|&event| Encoder::default().write_pending(event, &definitions(1), &mut out));
    seal(&out)
}

#[test]
fn a_pending_hold_counts_only_where_the_trace_is_cut_off_while_it_stands() {
    let hold = Hold { thread: ThreadId(3), duration: Nanos(30), unfinished: true, ..Hold::default() };
    let durations = |next: &[Vec<u8>]| {
        let (events, summary, catalog) =
            read(&file(&[&[chunk_with(0, |_| {}, Some(hold.at(Nanos(100))))], next].concat()));
        assert_eq!(summary.unknown_events, 0);
        let holds = events.into_iter().filter_map(|event| match event.body {
            Body::Hold(hold) => Some((catalog.thread(hold.thread)?.java_id, hold.duration.0, event.time.0)),
            _ => None,
        });
        holds.collect::<Vec<_>>()
    };
    let keeping = |sequence| chunk_with(sequence, |info| info.keeps_pending = true, None);
    assert_eq!(durations(&[]), [(7, 30, 100)]);
    assert_eq!(durations(&[keeping(1), keeping(2)]), [(7, 230, 300)]);
    assert_eq!(durations(&[chunk_with(1, |_| {}, None), keeping(2)]), []);
    assert_eq!(durations(&[keeping(2)]), [], "the missing chunk may have ended it");
}

#[test]
fn the_wall_clock_is_that_of_each_chunk() {
    let chunks =
        [(0, 5), (1, 5), (2, -70)].map(|(number, offset)| chunk_with(number, |it| it.wall_offset = offset, None));
    let (.., catalog) = read(&file(&chunks));
    assert_eq!([0, 199, 200].map(|time| catalog.wall_offset(Nanos(time))), [5, 5, -70]);
}
