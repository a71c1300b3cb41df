// Writes traces whose truth a test knows. docs/trace-format.md describes the bytes.

import { gzipSync } from "node:zlib";

const EVENTS_PER_CHUNK = 100_000;
const HEADER = Buffer.from("EVTRACE\0\x01\0\x01\0", "latin1");

export const MS = 1e6;

function put(out, value) {
  if (typeof value === "string") {
    const bytes = Buffer.from(value);
    put(out, bytes.length);
    out.push(...bytes);
    return;
  }
  for (; value > Number.MAX_SAFE_INTEGER; value >>= 7n) out.push(128 + Number(value & 127n));
  for (value = Number(value); value >= 128; value = Math.floor(value / 128)) out.push(128 + (value % 128));
  out.push(value);
}

function putRecord(out, tag, fields) {
  const body = [];
  for (const field of fields) put(body, field);
  put(out, tag);
  put(out, body.length);
  out.push(...body);
}

/** The trailer of gzip has the CRC-32 that older versions of Node cannot give otherwise. */
const crc32 = (bytes) => gzipSync(bytes, { level: 0 }).subarray(-8, -4);

function seal(records) {
  const stored = gzipSync(Buffer.from(records), { level: 1 }).subarray(10, -8);
  const lengths = Buffer.from(Uint32Array.of(stored.length, records.length).buffer);
  const envelope = Buffer.concat([Buffer.from("EVch"), lengths, crc32(stored)]);
  return Buffer.concat([envelope, crc32(envelope), stored]);
}

let serial = 0;

// A definition is a tag and its fields, among which there can be other definitions.
export const method = (type, name) => ({ tag: 2, fields: [type, name, type && `${type.split(".").at(-1)}.java`] });
export const text = (name) => method("", name);
export const thread = (name) => ({ tag: 4, fields: [++serial, name, 0] });
export const monitor = (type, number = 1) => ({ tag: 5, fields: [number, 1, type] });

/** The outermost method comes first. */
export function stack(...methods) {
  return {
    tag: 3,
    fields: [
      0,
      methods.length,
      ...methods
        .map((each, depth) => [each, 10 + depth])
        .reverse()
        .flat(),
    ],
  };
}

/** A stack from names such as `pkg.Class.method`. */
export function stackOf(...names) {
  return stack(...names.map((name) => method(name.slice(0, name.lastIndexOf(".")), name.split(".").at(-1))));
}

export class Trace {
  #chunks = [];
  #events = [];
  #sequence;
  #start;
  #waits = 0;
  eventCount = 0;

  /** `date` is that of time zero. One that lacks older chunks has a `sequence`, and a `start` of its first. */
  constructor(
    program = "Shop",
    settings = "events=locks",
    { pid = 4711, date = "2026-01-31T09:30:00Z", sequence = 0, start = 0 } = {},
  ) {
    this.info = [BigInt(Date.parse(date)) * 1_000_000n, pid, "Test VM", program, settings];
    [this.#sequence, this.#start] = [sequence, start];
  }

  event(time, tag, ...fields) {
    this.#events.push({ time, tag, fields });
    this.eventCount++;
    return this;
  }

  /** Without an end, the thread is still blocked when the trace ends. */
  wait(lock, waiter, at, from, to) {
    const wait = (this.#waits++ % 100_000) + 1;
    this.event(from, 16, wait, lock, waiter, at, 0, 0);
    return to === undefined ? this : this.event(to, 18, wait, 1);
  }

  hold(lock, owner, at, from, to, { sampled = false, unfinished = false } = {}) {
    return this.event(to, 19, lock, owner, at, to - from, 0, 0, unfinished, sampled ? 2 : 0, 0);
  }

  /** Ends a chunk at `time`, if it is long enough. No later event may be earlier. */
  pass(time) {
    if (this.#events.length >= EVENTS_PER_CHUNK) this.#endChunk(time, false);
  }

  /** A trace that is not `complete` lacks its last chunk. */
  end(time, complete = true) {
    this.#endChunk(time, complete);
    return Buffer.concat([HEADER, ...this.#chunks]);
  }

  #endChunk(end, last) {
    const [records, ids] = [[], new Map()];
    const resolve = (field) => {
      if (typeof field !== "object") return field;
      if (!ids.has(field)) {
        const fields = field.fields.map(resolve);
        ids.set(field, ids.size + 1);
        putRecord(records, field.tag, [ids.size, ...fields]);
      }
      return ids.get(field);
    };
    putRecord(records, 1, [this.#sequence++, this.#start, end, end, last, ...this.info]);
    // At one instant, a release comes before the end of the wait for it.
    this.#events.sort((a, b) => a.time - b.time || b.tag - a.tag);
    let previous = 0;
    for (const { time, tag, fields } of this.#events) {
      putRecord(records, tag, [time - previous, ...fields.map(resolve)]);
      previous = time;
    }
    this.#chunks.push(seal(records));
    [this.#events, this.#start] = [[], end];
  }
}
