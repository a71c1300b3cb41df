// The data that `evtrace html` has put into the page. `../document.rs` writes it.

/**
 * Sums by aspects and by time. A row is one combination of labels, and has a cell for each slice of
 * time in which it occurs. The cells of a row follow each other.
 * @typedef {object} Cube
 * @property {Record<string, {kind: "text" | "stack" | "chain" | "length", labels: number[]}>} aspects A label per row.
 * @property {number[]} cells How many cells each row has.
 * @property {number[]} steps For each cell, the slices since the one before it in its row, or since the start.
 * @property {Record<string, number[]>} measures A figure per cell.
 * @property {{share: number, exact: string[]} | null} thinned How much was merged by sampling, if anything.
 */

/**
 * @typedef {object} Recording
 * @property {string} program
 * @property {string} process
 * @property {string} jvm
 * @property {string} settings
 * @property {string} start
 */

/**
 * @typedef {{aspect: string, text: string, by?: {aspect: string, text: string}}} Name `by` is what to filter by.
 * @typedef {(string | Name | {figure: string})[]} Sentence
 * @typedef {[count: number, time: number]} Rest
 * @typedef {{name: Name, time: number, notes: {word: string, name: Name, time: number}[]}} Line
 * @typedef {{title: string, aspect: string, lines: Line[], rest: Rest}} Side
 * @typedef {{name: Name, time: number}[]} Times
 * @typedef {{percent: number, speedup: number, low: number, high: number, next_limit: string}} Point
 * @typedef {{curve: Point[], outside_load: boolean}} Gain
 * @typedef {{name: Name, site: Name | null, kind: Name, time: number, processes: Times, lengths: string[],
 *   verdict: Sentence, advice: Sentence | null, remarks: Sentence[], states: Times, handoffs: Times,
 *   chained: number | null, sides: Side[], gain: Gain | null, worth: Sentence | null,
 *   no_gain: string | null}} Contention
 * @typedef {{grade: string, total: number, pauses: string | null, warnings: string[], idleness: string | null,
 *   contention: Contention[], notable: number, rest: Rest}} Findings
 */

/**
 * @typedef {object} Hang
 * @property {string} title
 * @property {[Sentence, Name[]][]} steps
 * @property {Name} process
 * @property {string[]} locks
 * @property {[number, number]} time From when its threads were stuck to the end of the recording.
 * @property {boolean} is_older Whether they were stuck before the recording began.
 * @property {boolean} passes Whether it passes the filters of the command line.
 */

/**
 * @typedef {object} Page
 * @property {string} version
 * @property {Recording[]} recordings The first few.
 * @property {number} recording_count
 * @property {boolean} older_discarded
 * @property {string | null} filters Those of the command line.
 * @property {number} duration_ns
 * @property {number} dropped_events
 * @property {boolean} truncated
 * @property {string | null} method_bias Why the samples of methods mislead, if they do.
 * @property {Record<string, Findings>} findings By source. `../findings.rs` writes them.
 * @property {Hang[]} hangs The first few.
 * @property {number} hang_count
 * @property {number | null} midnight_ms The date from which times count. Without it, they count from the start of
 *   each recording.
 * @property {number} origin_ns Where the first slice begins.
 * @property {number} slice_ns
 * @property {number} slices
 * @property {number[]} lossy_slices Those in which events were lost.
 * @property {number[]} unrecorded_slices Those that no recording covers.
 * @property {number[]} lengths_ns Where each class of lengths begins.
 * @property {Record<string, "waiter" | "owner" | "root">} sides Whom each aspect describes.
 * @property {string[]} texts
 * @property {{up: number[], text: number[], line: number[]}} nodes The tree of all stacks and chains.
 * @property {Record<string, Cube>} cubes
 */

/** @returns {Promise<Page>} */
async function unpack() {
  const packed = atob(document.getElementById("data")?.textContent ?? "");
  const bytes = new Uint8Array(packed.length);
  for (let index = 0; index < packed.length; index++) bytes[index] = packed.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

export const page = await unpack();

/**
 * The nodes from this one up to its root: for a stack, the innermost frame first.
 * @param {number} node
 */
export function ancestry(node) {
  const nodes = [node];
  while (page.nodes.up[node] > 0) nodes.push((node -= page.nodes.up[node]));
  return nodes;
}

/**
 * The texts on the way from a root to this node, or the other way round.
 * @param {number} node
 * @param {boolean} [inverted]
 */
export function pathOf(node, inverted = false) {
  const path = ancestry(node).map((each) => page.nodes.text[each]);
  return inverted ? path : path.reverse();
}

/**
 * When a slice begins.
 * @param {number} slice
 */
export function timeOf(slice) {
  return page.origin_ns + slice * page.slice_ns;
}
