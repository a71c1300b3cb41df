//! The page's data, as JSON that is compressed, and thinned until it fits. `page/data.js` has the same types.

use std::io::{self, Write};

use evtrace_analysis::{Aspect, Whose};
use evtrace_text::printable;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;
use serde_json::{Value, json};

use super::cube::{Cell, Cube, Kind};
use super::labels::{LabelId, Labels};
use super::waits::LENGTHS;

/// With more JSON than this, the page would be slow to open.
const MOST_JSON: usize = 24_000_000;

/// Each round of thinning aims this far below the limit, since sizes do not fall quite in step with the cells.
const AIM: f64 = 0.9;

/// What the page says of the traces as a whole.
#[derive(Default, Serialize)]
pub struct Facts {
    pub recordings: Vec<Value>,
    pub recording_count: u64,
    pub older_discarded: bool,
    pub filters: Option<String>,
    pub duration_ns: u64,
    pub dropped_events: u64,
    pub truncated: bool,
    pub method_bias: Option<&'static str>,
    /// By the name of the source.
    pub findings: Value,
    pub hangs: Value,
    pub hang_count: usize,
    pub midnight_ms: Option<u64>,
    pub origin_ns: u64,
    pub slice_ns: u64,
    pub slices: u64,
    pub lossy_slices: Vec<u64>,
    pub unrecorded_slices: Vec<u64>,
}

pub struct Document {
    pub facts: Facts,
    pub cubes: Vec<Cube>,
    pub labels: Labels,
}

/// An object whose keys keep their order.
type Object<T> = indexmap::IndexMap<&'static str, T>;

#[derive(Serialize)]
struct JsonPage<'a> {
    version: &'static str,
    #[serde(flatten)]
    facts: &'a Facts,
    lengths_ns: &'static [u64],
    sides: Object<&'static str>,
    cubes: Object<JsonCube>,
    texts: Vec<String>,
    nodes: JsonNodes,
}

#[derive(Serialize)]
struct JsonCube {
    aspects: Object<JsonColumn>,
    cells: Vec<usize>,
    steps: Vec<u64>,
    measures: Object<Vec<u64>>,
    thinned: Option<Value>,
}

#[derive(Serialize)]
struct JsonColumn {
    kind: Kind,
    labels: Vec<LabelId>,
}

#[derive(Default, Serialize)]
struct JsonNodes {
    /// How far back the parent is, or zero for a root.
    up: Vec<u32>,
    text: Vec<LabelId>,
    line: Vec<u32>,
}

impl Document {
    /// The gzipped JSON, in at most `room` bytes unless a single cell needs more.
    pub fn pack(mut self, room: usize) -> io::Result<Vec<u8>> {
        loop {
            let json = serde_json::to_vec(&self.json())?;
            let cells = self.cubes.iter().map(|cube| cube.cells.len()).max().unwrap_or(0);
            let mut fit = MOST_JSON as f64 / json.len() as f64;
            if fit >= 1.0 || cells <= 1 {
                let mut packed = GzEncoder::new(Vec::new(), Compression::default());
                packed.write_all(&json)?;
                let packed = packed.finish()?;
                if packed.len() <= room || cells <= 1 {
                    return Ok(packed);
                }
                fit = room as f64 / packed.len() as f64;
            }
            let target = ((cells as f64 * fit * AIM) as usize).max(1);
            self.cubes.iter_mut().for_each(|cube| cube.thin(target));
        }
    }

    fn json(&self) -> JsonPage<'_> {
        let mut used = Used::new(&self.labels);
        let cubes = self.cubes.iter().map(|cube| (cube.name, json_cube(cube, &mut used))).collect();
        let (version, Used { texts, nodes, .. }) = (env!("CARGO_PKG_VERSION"), used);
        let side = |aspect: &Aspect| match aspect.whose() {
            Whose::Own => "waiter",
            Whose::Owner | Whose::Activity => "owner",
            Whose::Root => "root",
        };
        let sides = Aspect::ALL.iter().map(|aspect| (aspect.name(), side(aspect))).chain([("chain", "root")]).collect();
        JsonPage { version, facts: &self.facts, lengths_ns: &LENGTHS, sides, cubes, texts, nodes }
    }
}

fn json_cube(cube: &Cube, used: &mut Used) -> JsonCube {
    // Rows that are alike compress better side by side.
    let (mut order, mut ranks) = (Vec::from_iter(0..cube.rows.len()), vec![0; cube.rows.len()]);
    order.sort_unstable_by_key(|&row| &cube.rows[row]);
    order.iter().enumerate().for_each(|(rank, &row)| ranks[row] = rank);
    let first = cube.span.start.0 / cube.width;
    let mut cells: Vec<_> =
        cube.cells.iter().map(|(&(row, slice), cell)| (ranks[row as usize], slice - first, cell)).collect();
    cells.sort_unstable_by_key(|&(rank, slice, _)| (rank, slice));
    let rows: Vec<_> = cells.chunk_by(|a, b| a.0 == b.0).collect();

    let aspects = cube.columns.iter().enumerate().map(|(index, column)| {
        let labels = rows.iter().map(|row| match (column.kind, cube.rows[order[row[0].0]][index]) {
            (Kind::Text, text) => used.text(text),
            (Kind::Stack | Kind::Chain, node) => used.node(node),
            (Kind::Length, class) => class,
        });
        (column.name, JsonColumn { kind: column.kind, labels: labels.collect() })
    });
    let steps = rows.iter().flat_map(|row| [row[0].1].into_iter().chain(row.windows(2).map(|two| two[1].1 - two[0].1)));
    let figures = |index: usize| cells.iter().map(|(_, _, cell)| cell.figures[index]).collect();
    let thinned = cube.is_thinned.then(|| {
        let sum = |figure: fn(&Cell) -> u64| cells.iter().map(|(_, _, cell)| figure(cell) as f64).sum::<f64>();
        let exact: Vec<_> = cube.columns.iter().filter(|column| column.is_exact).map(|column| column.name).collect();
        json!({ "share": sum(|cell| cell.merged) / sum(|cell| cell.figures[0]).max(1.0), "exact": exact })
    });
    JsonCube {
        aspects: aspects.collect(),
        cells: rows.iter().map(|row| row.len()).collect(),
        steps: steps.collect(),
        measures: cube.measures.iter().enumerate().map(|(index, &name)| (name, figures(index))).collect(),
        thinned,
    }
}

/// The texts and nodes that some row still has, numbered afresh.
struct Used<'a> {
    all: &'a Labels,
    new_text: Vec<Option<LabelId>>,
    new_node: Vec<Option<LabelId>>,
    texts: Vec<String>,
    nodes: JsonNodes,
}

impl<'a> Used<'a> {
    fn new(all: &'a Labels) -> Self {
        let (new_text, new_node) = (vec![None; all.texts.len()], vec![None; all.nodes.len()]);
        Self { all, new_text, new_node, texts: Vec::new(), nodes: JsonNodes::default() }
    }

    fn text(&mut self, old: LabelId) -> LabelId {
        *self.new_text[old as usize].get_or_insert_with(|| {
            self.texts.push(printable(&self.all.texts[old as usize]));
            self.texts.len() as LabelId - 1
        })
    }

    fn node(&mut self, old: LabelId) -> LabelId {
        let all = &self.all.nodes;
        let ancestry = std::iter::successors(Some(old), |&node| all[node as usize].parent);
        let missing: Vec<_> = ancestry.take_while(|&node| self.new_node[node as usize].is_none()).collect();
        for old in missing.into_iter().rev() {
            let (node, new) = (all[old as usize], self.nodes.up.len() as LabelId);
            let (parent, text) = (node.parent.and_then(|parent| self.new_node[parent as usize]), self.text(node.text));
            self.nodes.up.push(new - parent.unwrap_or(new));
            self.nodes.text.push(text);
            self.nodes.line.push(node.line);
            self.new_node[old as usize] = Some(new);
        }
        self.new_node[old as usize].unwrap_or_default()
    }
}
