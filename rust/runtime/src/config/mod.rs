//! The settings of a recording.

mod events;
mod labels;
mod pools;
mod series;
mod syntax;

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::{error, fmt};

pub use events::Events;
use evtrace_format::{Nanos, limits, units};
pub(crate) use labels::with_labels_of;
pub use pools::NamedPool;
pub use series::SeriesLimits;
pub use syntax::{expand, setting, words_to_list};

use crate::Source;

const KEYS: &[&str] = &[
    "file",
    "events",
    "start",
    "consumer",
    "precision",
    "stackdepth",
    "memory",
    "maxsize",
    "maxage",
    "period",
    "optional",
    "alloc-interval",
    "method-interval",
    "pools",
];
const SMALLEST_SIZE: u64 = 16 << 10;
const LARGEST_MEMORY: u64 = 16 << 30;
const LARGEST_ALLOC_INTERVAL: u64 = 1 << 40;
const METHOD_INTERVALS: RangeInclusive<Nanos> = Nanos::micros(100)..=Nanos::millis(60_000);

/// What is wrong with a configuration, in one line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigError(String);

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl error::Error for ConfigError {}

/// Where events go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// To a file.
    File,
    /// To the program, through `sun.evtracing`.
    Java,
    /// To a file and to the program.
    Both,
}

/// The settings of a recording. `docs/configuration.md` describes the keys.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Config {
    /// The file's name, before `%p` and `%t` are expanded. That of a folder ends with `/`.
    pub file: String,
    /// What to record.
    pub events: Events,
    /// The mean number of bytes between samples of allocations. Zero is every allocation.
    pub alloc_interval: u64,
    /// The mean time between samples of methods.
    pub method_interval: Nanos,
    /// Whether to wait for an explicit start.
    pub manual_start: bool,
    /// Whether a JVM in which the agent cannot record runs untraced, and is not stopped.
    pub optional: bool,
    /// The `x-` keys, with their values.
    pub labels: Vec<(String, String)>,
    /// Where events go.
    pub consumer: Destination,
    /// Whether to record every hold that has waiters, without sampling.
    pub exact: bool,
    /// The most frames kept of a stack.
    pub stack_depth: usize,
    /// The cap on buffers and tables, in bytes.
    pub memory: usize,
    /// The cap on the file, in bytes.
    pub max_size: Option<u64>,
    /// The pools to trace beside those that are known.
    pub pools: Vec<NamedPool>,
    /// What holds instead if the file is a folder.
    pub series: SeriesLimits,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            file: "evtrace-%p.evt".into(),
            events: Events(Source::Locks as u32),
            alloc_interval: 512 << 10,
            method_interval: Nanos::millis(10),
            manual_start: false,
            optional: false,
            labels: Vec::new(),
            consumer: Destination::File,
            exact: false,
            stack_depth: 256,
            memory: 64 << 20,
            max_size: None,
            pools: Vec::new(),
            series: SeriesLimits::default(),
        }
    }
}

impl Config {
    /// These settings, changed by a list such as `file=app.evt,events=locks+waits`.
    pub fn with(&self, list: &str) -> Result<Self, ConfigError> {
        let (mut config, pairs) = (self.clone(), syntax::pairs(list)?);
        let names_file = pairs.iter().any(|(key, _)| key == "file");
        let for_series = ["maxage", "period"].into_iter().find(|name| pairs.iter().any(|(key, _)| key == name));
        if names_file && config.consumer == Destination::Java {
            config.consumer = Destination::File;
        }
        for (key, value) in pairs {
            if labels::is_label(&key) {
                labels::set(&mut config.labels, key, &value.unwrap_or_default())?;
                continue;
            }
            if !KEYS.contains(&key.as_str()) {
                let (nearest, keys) = (nearest(&key, KEYS), KEYS.join(", "));
                return Err(ConfigError(format!("unknown key {key:?}; did you mean {nearest:?}? The keys are {keys}")));
            }
            let value = value.ok_or_else(|| ConfigError(format!("{key} needs a value: write {key}=VALUE")))?;
            config.set(&key, &value).map_err(|why| ConfigError(format!("bad value {value:?} for {key}: {why}")))?;
        }
        if names_file && config.consumer == Destination::Java {
            return Err(ConfigError("consumer=java writes no file: for both, write consumer=java+file".into()));
        }
        // A recording that is started later may still name a folder.
        if let Some(key) = for_series.filter(|_| !config.is_series() && (names_file || !config.manual_start)) {
            return Err(ConfigError(format!("{key} is for a folder of traces: write file=FOLDER/, with the slash")));
        }
        Ok(config)
    }

    /// Whether the recording is a series of files in a folder.
    pub fn is_series(&self) -> bool {
        self.consumer != Destination::Java && self.file.ends_with('/')
    }

    /// Whether a list that [`Config::with`] accepts has the key `file`.
    pub fn names_file(list: &str) -> bool {
        syntax::pairs(list).is_ok_and(|pairs| pairs.iter().any(|(key, _)| key == "file"))
    }

    /// The file's absolute path, with `%p` as the process id, `%t` as the time and `%%` as `%`.
    pub fn path(&self) -> PathBuf {
        let name = expand(&self.file, std::process::id());
        std::path::absolute(&name).unwrap_or_else(|_| name.into())
    }

    /// Where a dump with these settings goes. The only key is `file`.
    pub fn dump_path(list: &str) -> Result<PathBuf, ConfigError> {
        if let Some((key, _)) = syntax::pairs(list)?.into_iter().find(|(key, _)| key != "file") {
            return Err(ConfigError(format!("unknown key {key:?}; a dump takes only file=NAME")));
        }
        let config = Self { file: "evtrace-%p-%t.evt".into(), ..Self::default() }.with(list)?;
        if config.is_series() {
            return Err(ConfigError("a dump is one file: give its name, not that of a folder".into()));
        }
        Ok(config.path())
    }

    pub(crate) fn budget(&self) -> Budget {
        let share = |thirty_seconds: usize| self.memory / 32 * thirty_seconds;
        let objects = if self.events.has(Source::Alloc) { 3 } else { 0 };
        Budget {
            buffers: share(10 - objects),
            objects: share(objects),
            definitions: share(10),
            locks: share(6),
            waits: share(2),
            parks: share(2),
            staging: share(2),
            is_tight: self.memory < Self::default().memory,
        }
    }

    fn set(&mut self, key: &str, value: &str) -> Result<(), String> {
        let word = value.to_lowercase();
        match key {
            "file" if value.is_empty() => return Err("give a file name".into()),
            "file" if value == "-" => return Err("the program has the standard output; give a file or a pipe".into()),
            "file" => self.file = value.into(),
            "events" => self.events = Events::parse(&word)?,
            "pools" => self.pools.extend(NamedPool::parse_all(value)?),
            "alloc-interval" => {
                let bytes = units::size(&word).filter(|&bytes| bytes <= LARGEST_ALLOC_INTERVAL);
                self.alloc_interval =
                    bytes.ok_or("give a size such as 512k, up to 1024g, or 0 for every allocation")?;
            }
            "method-interval" => {
                let time = units::time(&word).filter(|time| METHOD_INTERVALS.contains(time));
                self.method_interval = time.ok_or("give a time with its unit, from 100us to 60s, such as 10ms")?;
            }
            "start" => self.manual_start = one_of(&word, &["now", "manual"])? == "manual",
            "optional" => self.optional = one_of(&word, &["no", "yes"])? == "yes",
            "precision" => self.exact = one_of(&word, &["adaptive", "exact"])? == "exact",
            "consumer" => {
                let word = word.replace(' ', "").replace("file+java", "java+file");
                self.consumer = match one_of(&word, &["file", "java", "java+file"])? {
                    "file" => Destination::File,
                    "java" => Destination::Java,
                    _ => Destination::Both,
                };
            }
            "stackdepth" => {
                let depth = word.parse().ok().filter(|depth| (1..=limits::STACK_DEPTH).contains(depth));
                self.stack_depth = depth.ok_or(format!("give a number from 1 to {}", limits::STACK_DEPTH))?;
            }
            "memory" => match size(&word)? {
                bytes @ ..=LARGEST_MEMORY => self.memory = bytes as usize,
                _ => return Err("the most is 16g".into()),
            },
            "maxage" => self.series.max_age = series::time(&word)?,
            "period" => self.series.period = series::time(&word)?,
            _ => {
                self.max_size = if word == "none" { None } else { Some(size(&word)?) };
                self.series.max_size = self.max_size;
            }
        }
        Ok(())
    }
}

/// Refuses what `alloc-interval` would refuse.
pub(crate) fn check_alloc_interval(bytes: u64) -> Result<(), ConfigError> {
    Config::default().with(&format!("alloc-interval={}", bytes as i64)).map(drop)
}

/// The settings that shape a trace, as a list that [`Config::with`] reads.
impl fmt::Display for Config {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let events = self.events;
        let precision = if self.exact { "exact" } else { "adaptive" };
        let memory = units::show_size(self.memory as u64);
        write!(f, "events={events},precision={precision},stackdepth={},memory={memory}", self.stack_depth)?;
        if self.events.has(Source::Alloc) {
            write!(f, ",alloc-interval={}", units::show_size(self.alloc_interval))?;
        }
        if self.events.has(Source::Methods) {
            write!(f, ",method-interval={}", units::show_time(self.method_interval))?;
        }
        if self.is_series() {
            write!(f, ",{}", self.series)?;
        }
        self.max_size.map_or(Ok(()), |bytes| write!(f, ",maxsize={}", units::show_size(bytes)))
    }
}

/// How `memory` is divided, in bytes.
pub(crate) struct Budget {
    pub buffers: usize,
    /// Sampled objects.
    pub objects: usize,
    pub definitions: usize,
    pub locks: usize,
    pub waits: usize,
    pub parks: usize,
    /// Decoded events that the writer thread sorts into a chunk.
    pub staging: usize,
    /// The user has asked for less than the default.
    pub is_tight: bool,
}

fn nearest<'a>(word: &str, valid: &[&'a str]) -> &'a str {
    let word: String = word.chars().take(64).collect();
    valid.iter().min_by_key(|candidate| strsim::osa_distance(&word, candidate)).unwrap_or(&"")
}

fn one_of<'a>(word: &'a str, valid: &[&str]) -> Result<&'a str, String> {
    if valid.contains(&word) {
        return Ok(word);
    }
    Err(format!("did you mean {:?}? The choices are {}", nearest(word, valid), valid.join(", ")))
}

fn size(word: &str) -> Result<u64, String> {
    match units::size(word) {
        Some(bytes @ SMALLEST_SIZE..) => Ok(bytes),
        Some(_) => Err("the least is 16k".into()),
        None => Err("give a size such as 512k, 64m or 1g".into()),
    }
}
