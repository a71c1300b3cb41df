//! However exports to one Parquet dataset repeat and overlap, each instant is in it once.

mod common;

use std::fs::{self, File};
use std::ops::Range;
use std::path::PathBuf;

use common::scene::{BACK, FRONT, Scene};
use common::{Outcome, evtrace};
use evtrace_format::Nanos;
use parquet::file::reader::SerializedFileReader;
use parquet::record::Field;
use tempfile::TempDir;

struct Dataset(TempDir);

impl Dataset {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn export(&self, args: &str, trace: &[u8]) -> Outcome {
        evtrace(&format!("export - --format parquet -o {}{args}", self.0.path().display()), trace)
    }

    /// Gives what the command says.
    fn add(&self, scene: &Scene) -> String {
        let outcome = self.export("", &scene.bytes());
        assert_eq!(outcome.status, 0, "{}", outcome.stderr);
        outcome.stderr
    }

    /// Hidden ones too.
    fn files(&self, table: &str) -> Vec<PathBuf> {
        let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
        entries(self.0.path().join(table)).flat_map(entries).collect()
    }

    fn sum(&self, table: &str, column: &str) -> i64 {
        let read = |file: PathBuf| SerializedFileReader::new(File::open(file).unwrap()).unwrap();
        let cells = self.files(table).into_iter().flat_map(read).flat_map(|row| row.unwrap().into_columns());
        let value = |(_, field): (String, Field)| match field {
            Field::Long(number) => number,
            other => (other == Field::Bool(true)).into(),
        };
        cells.filter(|(name, _)| name == column).map(value).sum()
    }

    /// The milliseconds recorded, those blocked, and the bytes allocated.
    fn totals(&self) -> [i64; 3] {
        let millis = |table: &str, column: &str| self.sum(table, column) / 1_000_000;
        [millis("recordings", "duration_ns"), millis("locks", "blocked_ns"), self.sum("alloc", "bytes")]
    }
}

/// Some milliseconds of a JVM that is blocked for the first half of each hundred, and then allocates a byte.
fn dump(millis: Range<u64>) -> Scene {
    let mut scene = Scene::lasting(millis.end);
    scene.info.start += Nanos::millis(millis.start);
    for start in millis.clone().filter(|start| start % 100 == 0) {
        scene = scene.block(FRONT, "p.L", BACK, start..millis.end.min(start + 50));
        if start + 50 <= millis.end {
            scene = scene.allocate(FRONT, "byte[]", 1, start + 50);
        }
    }
    scene
}

#[test]
fn a_repeated_export_replaces_its_own_files() {
    let dataset = Dataset::new();
    assert_eq!(dataset.add(&dump(0..400)), "");
    let again = dataset.export(" --host another", &dump(0..400).bytes());
    assert!(again.stderr.contains("replaced an earlier export"), "{}", again.stderr);
    assert_eq!(dataset.totals(), [400, 200, 4]);
    let name = "locks/date=1970-01-02/1-4e9367490e00-5000000000.parquet";
    assert_eq!(dataset.files("locks"), [dataset.0.path().join(name)]);
}

#[test]
fn hosts_with_the_same_pid_and_recordings_in_one_file_stay_apart() {
    let (dataset, mut other_host) = (Dataset::new(), dump(0..400));
    other_host.info.wall_offset += 1;
    dataset.add(&other_host);
    let chunk = |scene: Scene| scene.bytes()[evtrace_format::chunk::FILE_HEADER.len()..].to_vec();
    assert_eq!(dataset.export("", &[dump(0..400).bytes(), chunk(dump(400..600))].concat()).stderr, "");
    assert_eq!((dataset.totals(), dataset.files("recordings").len()), ([1000, 500, 10], 3));
}

#[test]
fn a_longer_dump_replaces_a_shorter_one_but_not_the_other_way_round() {
    let dataset = Dataset::new();
    dataset.add(&dump(0..200));
    dataset.add(&dump(0..400));
    assert!(dataset.add(&dump(0..200)).contains("has all of this recording already"));
    assert_eq!(dataset.totals(), [400, 200, 4]);
}

#[test]
fn the_dumps_of_a_flight_recorder_add_only_what_is_new() {
    let dataset = Dataset::new();
    // They end within a wait, and at an allocation.
    let dumps = [0..420, 200..600, 300..750, 500..1000, 100..500];
    for millis in dumps.iter().chain(&dumps).chain(dumps.iter().rev()) {
        dataset.add(&dump(millis.clone()));
    }
    assert_eq!((dataset.totals(), dataset.files("locks").len()), ([1000, 500, 10], 3));
    dataset.add(&dump(0..1200));
    assert_eq!((dataset.totals(), dataset.files("locks").len()), ([1200, 600, 12], 1));
}

#[test]
fn a_dump_that_overlaps_a_later_one_is_refused() {
    let dataset = Dataset::new();
    dataset.add(&dump(200..600));
    let outcome = dataset.export("", &dump(0..400).bytes());
    assert!(outcome.status == 1 && outcome.stderr.contains("-5200000000.parquet"), "{}", outcome.stderr);
    assert_eq!(dataset.totals(), [400, 200, 4]);
}

#[test]
fn a_replaced_recording_leaves_no_table_behind() {
    let dataset = Dataset::new();
    dataset.add(&dump(0..400));
    dataset.add(&Scene::lasting(400));
    assert_eq!(dataset.totals(), [400, 0, 0]);
}

#[test]
fn a_filtered_export_takes_nothing_from_a_full_one() {
    let dataset = Dataset::new();
    dataset.add(&dump(0..400));
    for (millis, status, news) in [(0..400, 0, "has all"), (0..600, 1, "no filters"), (200..600, 1, "no filters")] {
        let outcome = dataset.export(" --to 30ms", &dump(millis).bytes());
        assert!(outcome.status == status && outcome.stderr.contains(news), "{}", outcome.stderr);
        assert_eq!(dataset.totals(), [400, 200, 4]);
    }
}

#[test]
fn a_filtered_export_gives_way_only_to_one_that_has_all_its_rows() {
    let dataset = Dataset::new();
    for _ in 0..2 {
        assert_eq!(dataset.export(" --to 30ms", &dump(0..400).bytes()).status, 0);
    }
    for (args, millis) in [(" --from 30ms", 0..400), ("", 0..200), ("", 200..600)] {
        let outcome = dataset.export(args, &dump(millis).bytes());
        assert!(outcome.status == 1 && outcome.stderr.contains("with --to 30ms"), "{}", outcome.stderr);
        assert_eq!(dataset.totals(), [400, 30, 0]);
    }
    dataset.add(&dump(0..400));
    assert_eq!(dataset.totals(), [400, 200, 4]);
}

#[test]
fn a_cut_off_trace_is_marked_and_an_idle_one_has_a_table_of_locks() {
    let (dataset, mut idle) = (Dataset::new(), Scene::lasting(100));
    idle.info.last = false;
    assert!(dataset.add(&idle).contains("warning"));
    assert_eq!((dataset.sum("recordings", "truncated"), dataset.files("locks").len()), (1, 1));
}

#[test]
fn rows_go_on_in_further_groups() {
    let (dataset, mut scene) = (Dataset::new(), Scene::lasting(10));
    for size in 1..=70_000 {
        scene = scene.allocate(FRONT, "byte[]", size, 0);
    }
    dataset.add(&scene);
    assert_eq!(dataset.sum("alloc", "size"), 70_000 * 70_001 / 2);
}
