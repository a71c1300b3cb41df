// Filters the rows of a cube, and sums them by aspects and by time.

import { page, pathOf } from "./data.js";
import { searchHits } from "./search.js";
import { filtersOf, keyOf, selectedRange } from "./state.js";

/** @typedef {import("./data.js").Cube} Cube */

/** @type {Map<Cube, {first: Uint32Array, slices: Uint16Array}>} */
const cellIndexes = new Map();

/**
 * The first cell of each row, and the slice of each cell.
 * @param {Cube} cube
 */
function cellIndex(cube) {
  const known = cellIndexes.get(cube);
  if (known) return known;
  const [first, slices] = [new Uint32Array(cube.cells.length + 1), new Uint16Array(cube.steps.length)];
  cube.cells.forEach((cells, row) => {
    first[row + 1] = first[row] + cells;
    for (let cell = first[row], slice = 0; cell < first[row + 1]; cell++) slices[cell] = slice += cube.steps[cell];
  });
  cellIndexes.set(cube, { first, slices });
  return { first, slices };
}

/** The figures of a cube's rows within the selected range of time. */
class Figures {
  /** @param {Cube} cube */
  constructor(cube) {
    this.cube = cube;
    /** The measure by which rows are ranked. */
    this.main = Object.keys(cube.measures)[0];
    /** @type {Map<string, Float64Array>} */
    this.known = new Map();
  }

  /** @param {string} measure */
  perRow(measure) {
    const known = this.known.get(measure);
    if (known) return known;
    const [{ first, slices }, [from, to]] = [cellIndex(this.cube), selectedRange()];
    const [values, sums] = [this.cube.measures[measure], new Float64Array(this.cube.cells.length)];
    // A wait is counted where it begins, and `carried` has those that reach into a slice from before.
    const carried = measure === "waits" ? this.cube.measures.carried : null;
    for (let row = 0; row < sums.length; row++) {
      for (let cell = first[row]; cell < first[row + 1]; cell++) {
        if (slices[cell] >= from && slices[cell] < to) sums[row] += values[cell];
        if (carried && slices[cell] === from) sums[row] += carried[cell];
      }
    }
    this.known.set(measure, sums);
    return sums;
  }
}

/** Some rows of a cube. */
export class Group {
  /**
   * @param {Figures} figures
   * @param {number[]} rows
   * @param {string} aspect That by which it was split off, if any.
   * @param {number} label What its rows have for that aspect.
   */
  constructor(figures, rows, aspect = "", label = 0) {
    this.figures = figures;
    this.rows = rows;
    this.aspect = aspect;
    this.label = label;
    this.weight = this.sum(figures.main);
  }

  get kind() {
    return this.figures.cube.aspects[this.aspect].kind;
  }

  /** Its label, for an aspect that is text. */
  get text() {
    return page.texts[this.label];
  }

  /** @param {string} measure */
  sum(measure) {
    const values = this.figures.perRow(measure);
    return this.rows.reduce((sum, row) => sum + values[row], 0);
  }

  /**
   * A group for each label of an aspect that has some of the measure, the largest first.
   * @param {string} aspect
   * @param {string} [measure]
   */
  by(aspect, measure = this.figures.main) {
    const { labels } = this.figures.cube.aspects[aspect];
    /** @type {Map<number, number[]>} */
    const rows = new Map();
    for (const row of this.rows) {
      const known = rows.get(labels[row]);
      if (known) known.push(row);
      else rows.set(labels[row], [row]);
    }
    const sized = Array.from(rows, ([label, own]) => {
      const group = new Group(this.figures, own, aspect, label);
      return { group, size: group.sum(measure) };
    });
    return sized
      .filter(({ size }) => size > 0)
      .sort((a, b) => b.size - a.size)
      .map(({ group }) => group);
  }

  /** The main measure in each slice of time, within the selected range or not. */
  series() {
    const { cube, main } = this.figures;
    const [{ first, slices }, values, sums] = [cellIndex(cube), cube.measures[main], new Float64Array(page.slices)];
    for (const row of this.rows) {
      for (let cell = first[row]; cell < first[row + 1]; cell++) sums[slices[cell]] += values[cell];
    }
    return sums;
  }
}

/** @param {Group[]} groups */
export function weightOf(groups) {
  return groups.reduce((sum, group) => sum + group.weight, 0);
}

/**
 * @param {Cube} cube
 * @param {import("./state.js").Filter} filter
 * @returns {(row: number) => boolean}
 */
function rowTest(cube, filter) {
  const { labels } = cube.aspects[filter.aspect];
  if ("label" in filter) return (row) => labels[row] === filter.label;
  const verdicts = new Int8Array(page.nodes.up.length);
  const judge = (/** @type {number[]} */ path) => (filter.path.every((text, depth) => path[depth] === text) ? 1 : -1);
  return (row) => (verdicts[labels[row]] ||= judge(pathOf(labels[row], filter.inverted))) > 0;
}

/**
 * A source's main measure, with no filter and over all time.
 * @param {string} source
 */
export function wholeOf(source) {
  return Object.values(page.cubes[source].measures)[0].reduce((sum, value) => sum + value, 0);
}

/**
 * All rows of a source.
 * @param {string} source
 */
export function everything(source) {
  return new Group(
    new Figures(page.cubes[source]),
    page.cubes[source].cells.map((_, row) => row),
  );
}

/**
 * The rows of a source that pass some filters and the search. That looks at code, locks and threads, and so not at the
 * name of a process, which every row of a trace has.
 * @param {string} source
 * @param {import("./state.js").Filter[]} filters
 */
export function passing(source, filters) {
  const [cube, hits] = [page.cubes[source], searchHits()];
  const tests = filters.map((filter) => rowTest(cube, filter));
  if (hits) {
    const columns = Object.entries(cube.aspects).filter(([name, { kind }]) => name !== "process" && kind !== "length");
    const marks = columns.map(([, { kind, labels }]) => ({ labels, found: kind === "text" ? hits.texts : hits.nodes }));
    tests.push((row) => marks.some(({ labels, found }) => found[labels[row]] > 0));
  }
  const rows = cube.cells.map((_, row) => row).filter((row) => tests.every((test) => test(row)));
  return new Group(new Figures(cube), rows);
}

/**
 * The rows of a source that pass all of its filters.
 * @param {string} source
 * @param {import("./state.js").Filter[]} [except] Those that are left out, for the view in which they are picked.
 */
export function selected(source, except = []) {
  const keys = except.map((filter) => keyOf(source, filter));
  return passing(
    source,
    filtersOf(source).filter((filter) => !keys.includes(keyOf(source, filter))),
  );
}
