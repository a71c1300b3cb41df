//! Inserts snippets into a method, and moves all that refers to its offsets. An instruction becomes:
//!
//! ```text
//! before   instruction   after
//! ^ jumps                ^ the ends of exception ranges
//! ```

use std::collections::BTreeMap;

use crate::bytes::{Reader, put_sized, put_u16};
use crate::class::Class;
use crate::code::{Catch, Code, FRAMES};
use crate::flow::{self, THROWABLE};
use crate::frames::{self, Frame, Type};
use crate::instruction::{self, ATHROW, ICONST_0, Instruction, LCONST_0, NOP};
use crate::pool::Pool;
use crate::snippet::{Snippet, Variable};

/// HotSpot compiles no longer method.
const LONGEST_COMPILED: usize = 8000;

/// The most operands that a hook takes, in words.
const HOOK_WORDS: u16 = 8;

/// What is inserted at one instruction.
#[derive(Default)]
struct Edit {
    before: Option<Snippet>,
    instead: Option<Snippet>,
    after: Option<Snippet>,
}

pub(crate) struct Edits<'a> {
    code: &'a Code<'a>,
    /// By the instruction's index.
    types: Vec<Option<Frame>>,
    /// A further variable, which starts as zero, and carries a number from one hook to the next.
    pub kept: Option<Variable>,
    /// How many variables the method gains at least.
    pub least_growth: u16,
    entry: Option<Snippet>,
    on_throw: Option<Snippet>,
    by_offset: BTreeMap<usize, Edit>,
}

/// Where the parts of an instruction are in the new code.
#[derive(Clone, Copy)]
struct Place {
    /// Just after the instruction before it, and so before what is inserted after that one.
    boundary: usize,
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
        if at == 0 { Some(0) } else { Some(self.of(at)?.target) }
    }
}

/// Two frames cannot share an offset, so a snippet may not end in one.
fn length(snippet: &Option<Snippet>) -> usize {
    snippet.as_ref().map_or(0, |it| it.bytes.len().max(it.frames.last().map_or(0, |(at, _)| at + 1)))
}

impl<'a> Edits<'a> {
    /// `kept` is the type of [`Self::kept`].
    pub fn new(class: &Class, code: &'a Code<'a>, kept: Option<Type>) -> Option<Self> {
        let (types, kept) = (flow::follow(class, code)?, kept.map(|kind| (code.max_locals, kind)));
        let (least_growth, entry, on_throw, by_offset) = Default::default();
        let mut edits = Self { code, types, kept, least_growth, entry, on_throw, by_offset };
        if let Some((variable, kind)) = edits.kept.clone() {
            edits.entry().bytes.push(if kind == Type::LONG { LCONST_0 } else { ICONST_0 });
            edits.entry().bytes.extend(instruction::store(kind.load()?, variable));
        }
        Some(edits)
    }

    /// The frame with all the method's variables, and the kept one.
    fn widened(&self, frame: &Frame) -> Frame {
        let mut frame = frame.clone();
        frame.variables.resize(self.code.max_locals.into(), Type::UNUSABLE);
        frame.variables.extend(self.kept.iter().flat_map(|(_, kind)| kind.clone().words()));
        frame
    }

    /// The instructions that can run.
    pub fn live(&self) -> Vec<Instruction<'a>> {
        self.code.instructions.iter().zip(&self.types).filter(|(_, types)| types.is_some()).map(|(it, _)| *it).collect()
    }

    fn frame_at(&self, at: usize) -> Option<Frame> {
        Some(self.widened(self.types[self.code.index_of(at)?].as_ref()?))
    }

    pub fn entry(&mut self) -> &mut Snippet {
        let frame = self.widened(&self.code.entry);
        self.entry.get_or_insert_with(|| Snippet::new(frame))
    }

    /// Runs when the method throws. Of its variables it has only the kept one, and `this` if that is never reused.
    pub fn on_throw(&mut self) -> &mut Snippet {
        let variables = Vec::from_iter(self.code.receiver.clone());
        let frame = self.widened(&Frame { variables, operands: vec![Type::object(THROWABLE)] });
        self.on_throw.get_or_insert_with(|| Snippet { frames: vec![(0, frame.clone())], ..Snippet::new(frame) })
    }

    pub fn before(&mut self, at: usize) -> Option<&mut Snippet> {
        let frame = self.frame_at(at)?;
        Some(self.by_offset.entry(at).or_default().before.get_or_insert_with(|| Snippet::new(frame)))
    }

    pub fn instead(&mut self, at: usize) -> Option<&mut Snippet> {
        let frame = self.frame_at(at)?;
        Some(self.by_offset.entry(at).or_default().instead.insert(Snippet::new(frame)))
    }

    pub fn after(&mut self, instruction: &Instruction, class: &Class) -> Option<&mut Snippet> {
        let mut frame = self.frame_at(instruction.at)?;
        frame.execute(instruction, class, self.code)?;
        Some(self.by_offset.entry(instruction.at).or_default().after.get_or_insert_with(|| Snippet::new(frame)))
    }

    pub fn is_empty(&self) -> bool {
        self.by_offset.is_empty()
            && self.on_throw.is_none()
            && self.entry.as_ref().is_none_or(|it| it.frames.is_empty())
    }

    /// The new body of the `Code` attribute. `None` if the method would become too long.
    pub fn apply(mut self, pool: &mut Pool, class_version: u16) -> Option<Vec<u8>> {
        self.on_throw.iter_mut().for_each(|snippet| snippet.bytes.push(ATHROW));
        let (code, places) = (self.code, self.lay_out());
        let Snippet { bytes, catches, frames, most_variables, .. } = self.join(&places)?;
        if bytes.len() > if code.length > LONGEST_COMPILED { u16::MAX.into() } else { LONGEST_COMPILED } {
            return None;
        }

        let mut out = Vec::new();
        put_u16(&mut out, code.max_stack.max(HOOK_WORDS).checked_add(1)?)?;
        put_u16(&mut out, most_variables.max(code.max_locals.checked_add(self.least_growth)?.into()))?;
        put_sized(&mut out, &bytes);
        put_u16(&mut out, catches.len())?;
        for Catch { covered, handler, class } in catches {
            [covered.start, covered.end, handler, class.into()].into_iter().try_for_each(|n| put_u16(&mut out, n))?;
        }

        let mut attributes = debug_tables(code, pool, &places)?;
        if class_version >= 50 {
            let table = frames::write(&frames, pool, |at| Some(places.of(at)?.instruction))?;
            attributes.push((pool.add_text(FRAMES.as_bytes())?, table));
        }
        put_u16(&mut out, attributes.len())?;
        for (name, body) in attributes {
            put_u16(&mut out, name)?;
            put_sized(&mut out, &body);
        }
        Some(out)
    }

    fn lay_out(&self) -> Places {
        let (mut places, none) = (BTreeMap::new(), Edit::default());
        let (mut boundary, mut target) = (length(&self.entry), length(&self.entry));
        for old in &self.code.instructions {
            let edit = self.by_offset.get(&old.at).unwrap_or(&none);
            let instruction = target + length(&edit.before);
            places.insert(old.at, Place { boundary, target, instruction });
            boundary =
                instruction + if edit.instead.is_some() { length(&edit.instead) } else { old.length_at(instruction) };
            target = boundary + length(&edit.after);
        }
        places.insert(self.code.length, Place { boundary, target, instruction: target });
        Places(places)
    }

    /// The whole method. The snippets' handlers come first, and so take precedence.
    fn join(&self, places: &Places) -> Option<Snippet> {
        let (mut all, none, mut frames) = (Snippet::default(), Edit::default(), self.code.frames.iter().peekable());
        append(&mut all, &self.entry);
        for old in &self.code.instructions {
            let edit = self.by_offset.get(&old.at).unwrap_or(&none);
            all.frames
                .extend(frames.next_if(|(at, _)| *at == old.at).map(|(_, it)| (all.bytes.len(), self.widened(it))));
            append(&mut all, &edit.before);
            match edit.instead {
                Some(_) => append(&mut all, &edit.instead),
                None => old.write(&mut all.bytes, |at| Some(places.of(at)?.target))?,
            }
            append(&mut all, &edit.after);
        }
        let body = length(&self.entry)..all.bytes.len();
        append(&mut all, &self.on_throw);
        for &Catch { ref covered, handler, class } in &self.code.catches {
            let covered = places.of(covered.start)?.boundary..places.of(covered.end)?.boundary;
            all.catches.push(Catch { covered, handler: places.of(handler)?.target, class });
        }
        all.catches.extend(self.on_throw.is_some().then_some(Catch { handler: body.end, covered: body, class: 0 }));
        Some(all)
    }
}

fn append(all: &mut Snippet, part: &Option<Snippet>) {
    let (start, Some(snippet)) = (all.bytes.len(), part) else { return };
    all.bytes.extend(&snippet.bytes);
    all.bytes.resize(start + length(part), NOP);
    all.frames.extend(snippet.frames.iter().map(|(at, frame)| (start + at, frame.clone())));
    all.catches.extend(snippet.catches.iter().map(|&Catch { ref covered, handler, class }| Catch {
        covered: start + covered.start..start + covered.end,
        handler: start + handler,
        class,
    }));
    all.most_variables = all.most_variables.max(snippet.most_variables).max(snippet.frame.variables.len());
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
