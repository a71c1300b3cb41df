//! Inserts code into a method, and moves all that refers to its offsets.
//!
//! Inserted code has no jumps, so the verifier's frames only move. An instruction becomes:
//!
//! ```text
//! detour   before   instruction   after
//! ^ line   ^ jumps                ^ the ends of exception ranges
//! ```
//!
//! So code after a `monitorenter` is within the range that follows it, and code after a `monitorexit`
//! is outside the range that ends there. Otherwise the JIT would refuse the method as unbalanced.

use std::collections::BTreeMap;

use crate::bytes::{Reader, put_sized, put_u16};
use crate::code::{Catch, Code, FRAMES};
use crate::frames::{self, Change, Frame, Type};
use crate::instruction::ATHROW;
use crate::pool::Pool;

/// HotSpot compiles no longer method.
const LONGEST_COMPILED: usize = 8000;

/// What is done at one instruction.
#[derive(Default)]
pub(crate) struct Edit {
    /// At a handler: runs when an exception comes, which then goes on to the handler whatever this does.
    pub detour: Vec<u8>,
    pub before: Vec<u8>,
    /// The handler that is to cover `before`, whatever covers the instruction.
    pub guard: Option<usize>,
    pub instead: Option<Vec<u8>>,
    pub after: Vec<u8>,
}

#[derive(Default)]
pub(crate) struct Edits {
    pub entry: Vec<u8>,
    /// Runs when the method throws. Of the variables, it may load only `this`, and only if `keeps_receiver`.
    pub on_throw: Vec<u8>,
    pub keeps_receiver: bool,
    /// How many more words the operand stack needs.
    pub words: u16,
    by_offset: BTreeMap<usize, Edit>,
}

/// Where the parts of an instruction are in the new code.
#[derive(Clone, Copy)]
struct Place {
    /// Just after the instruction before it, and so before what is inserted after that one.
    boundary: usize,
    detour: usize,
    target: usize,
    instruction: usize,
}

/// By old offset, the method's end included.
struct Places(BTreeMap<usize, Place>);

impl Places {
    fn of(&self, at: usize) -> Option<Place> {
        self.0.get(&at).copied()
    }

    /// For the tables of a debugger, in which what is inserted at the entry belongs to the first line.
    fn start_of(&self, at: usize) -> Option<usize> {
        if at == 0 { Some(0) } else { Some(self.of(at)?.detour) }
    }
}

impl Edits {
    pub fn at(&mut self, offset: usize) -> &mut Edit {
        self.by_offset.entry(offset).or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.entry.is_empty() && self.on_throw.is_empty() && self.by_offset.is_empty()
    }

    /// The new body of the `Code` attribute. `None` if the method would become too long.
    pub fn apply(mut self, code: &Code, pool: &mut Pool, class_version: u16) -> Option<Vec<u8>> {
        let rethrowing = self.by_offset.values_mut().map(|edit| &mut edit.detour).chain([&mut self.on_throw]);
        rethrowing.filter(|bytes| !bytes.is_empty()).for_each(|bytes| bytes.push(ATHROW));
        let places = self.lay_out(code);
        let bytes = self.instructions(code, &places)?;
        if bytes.len() > if code.length > LONGEST_COMPILED { u16::MAX.into() } else { LONGEST_COMPILED } {
            return None;
        }

        let mut out = Vec::new();
        put_u16(&mut out, code.max_stack.checked_add(self.words)?)?;
        put_u16(&mut out, code.max_locals)?;
        put_sized(&mut out, &bytes);
        let catches = self.catches(code, &places)?;
        put_u16(&mut out, catches.len())?;
        for Catch { covered, handler, class } in catches {
            [covered.start, covered.end, handler, class.into()].into_iter().try_for_each(|n| put_u16(&mut out, n))?;
        }

        let mut attributes = debug_tables(code, pool, &places)?;
        let frames = if class_version >= 50 { self.frames(code, pool, &places)? } else { Vec::new() };
        if !frames.is_empty() {
            attributes.push((pool.add_text(FRAMES)?, frames::write(&frames, |at| Some(places.of(at)?.instruction))?));
        }
        put_u16(&mut out, attributes.len())?;
        for (name, body) in attributes {
            put_u16(&mut out, name)?;
            put_sized(&mut out, &body);
        }
        Some(out)
    }

    fn lay_out(&self, code: &Code) -> Places {
        let (mut places, none) = (BTreeMap::new(), Edit::default());
        let (mut boundary, mut next) = (self.entry.len(), self.entry.len());
        for old in &code.instructions {
            let edit = self.by_offset.get(&old.at).unwrap_or(&none);
            let target = next + edit.detour.len();
            let instruction = target + edit.before.len();
            places.insert(old.at, Place { boundary, detour: next, target, instruction });
            boundary = instruction + edit.instead.as_ref().map_or(old.length_at(instruction), Vec::len);
            next = boundary + edit.after.len();
        }
        places.insert(code.length, Place { boundary, detour: next, target: next, instruction: next });
        Places(places)
    }

    fn instructions(&self, code: &Code, places: &Places) -> Option<Vec<u8>> {
        let (mut bytes, none) = (self.entry.clone(), Edit::default());
        for old in &code.instructions {
            let edit = self.by_offset.get(&old.at).unwrap_or(&none);
            bytes.extend(edit.detour.iter().chain(&edit.before));
            match &edit.instead {
                Some(instead) => bytes.extend(instead),
                None => old.write(&mut bytes, |at| Some(places.of(at)?.target))?,
            }
            bytes.extend(&edit.after);
        }
        bytes.extend(&self.on_throw);
        Some(bytes)
    }

    fn catches(&self, code: &Code, places: &Places) -> Option<Vec<Catch>> {
        let detours = places.0.values().filter(|place| place.detour < place.target);
        let mut catches: Vec<Catch> = detours
            .map(|place| Catch { covered: place.detour..place.target, handler: place.target, class: 0 })
            .collect();
        for (at, handler) in self.by_offset.iter().filter_map(|(&at, edit)| Some((at, edit.guard?))) {
            let (place, handler) = (places.of(at)?, places.of(handler)?.target);
            catches.push(Catch { covered: place.target..place.instruction, handler, class: 0 });
        }
        for &Catch { ref covered, handler: old, class } in &code.catches {
            let (start, end) = (places.of(covered.start)?.boundary, places.of(covered.end)?.boundary);
            let Place { detour, target, .. } = places.of(old)?;
            // A handler that covers itself must not take its detour again.
            let split = if detour < target && covered.contains(&old) { detour } else { end };
            let parts = [(start..split, detour), (split..end, target)].into_iter().filter(|(part, _)| !part.is_empty());
            catches.extend(parts.map(|(covered, handler)| Catch { covered, handler, class }));
        }
        let end = places.of(code.length)?.target;
        catches.extend((!self.on_throw.is_empty()).then_some(Catch {
            covered: self.entry.len()..end,
            handler: end,
            class: 0,
        }));
        Some(catches)
    }

    fn frames(&self, code: &Code, pool: &mut Pool, places: &Places) -> Option<Vec<Frame>> {
        let mut frames = Vec::new();
        for (at, change) in &code.frames {
            let Place { detour, target, .. } = places.of(*at)?;
            frames.push((detour, change.clone()));
            if detour < target {
                frames.push((target, Change::Same(Some(Type::Object(pool.add_class("java/lang/Throwable")?)))));
            }
        }
        if !self.on_throw.is_empty() {
            let receiver = Some(Type::Object(pool.add_class("java/lang/Object")?)).filter(|_| self.keeps_receiver);
            let thrown = Type::Object(pool.add_class("java/lang/Throwable")?);
            frames.push((places.of(code.length)?.target, Change::Full(Vec::from_iter(receiver), vec![thrown])));
        }
        Some(frames)
    }
}

/// The lines and the variables. Other attributes may have offsets too, and no program can read them, so they go.
fn debug_tables(code: &Code, pool: &Pool, places: &Places) -> Option<Vec<(u16, Vec<u8>)>> {
    let mut tables = Vec::new();
    for &(name, body) in &code.attributes {
        let has_length = match pool.text(name)? {
            b"LineNumberTable" => false,
            b"LocalVariableTable" | b"LocalVariableTypeTable" => true,
            _ => continue,
        };
        let mut table = body.get(..2)?.to_vec();
        Reader(body).list(|entry| {
            let old = usize::from(entry.u16()?);
            let start = places.start_of(old)?;
            put_u16(&mut table, start)?;
            if has_length {
                put_u16(&mut table, places.start_of(old + usize::from(entry.u16()?))? - start)?;
            }
            table.extend(entry.take(if has_length { 6 } else { 2 })?);
            Some(())
        })?;
        tables.push((name, table));
    }
    Some(tables)
}
