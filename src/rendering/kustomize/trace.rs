//! Telling where a value of a built object is written.
//!
//! kustomize computes no values: each is copied from a base or from a writer. If just one of them has the value, that
//! is the answer. Otherwise the writers that reach the object are undone, from the last, until one has written it.

use std::cell::Cell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::base::{Base, name_of};
use super::sought::{Effect, Sought, only};
use super::writers::{Change, Writer};
use super::{Built, markers, patches};
use crate::manifests::{Spot, Trace};
use crate::rendering::field::{self, Field};
use crate::rendering::folder;
use crate::rendering::manifest::{Manifest, Printed};
use crate::rendering::tools::{Job, Tools};

/// The writers that one search may look at.
const MOST_STEPS: usize = 100_000;

/// A finished build.
pub(super) struct Build {
    pub(super) printed: Arc<[Printed]>,
    /// The top kustomization, and its folder in the job.
    pub(super) root: Field,
    pub(super) top: PathBuf,
    pub(super) bases: HashMap<PathBuf, Base>,
    pub(super) writers: Vec<Writer>,
    pub(super) has_opaque_writer: bool,
    pub(super) job: Job,
    pub(super) tools: Arc<Tools>,
    /// The output with the writers' markers, once it has been needed.
    pub(super) marked: OnceLock<Option<Arc<[Printed]>>>,
}

/// An object of a build.
#[derive(Clone)]
pub(super) struct Subject {
    /// Its place in the output. An object that is only a source of replacements may have none.
    pub(super) index: Option<usize>,
    pub(super) base: Field,
}

/// The search for one value's writer.
pub(super) struct Search<'b> {
    pub(super) build: &'b Build,
    /// Replacements of replacements could otherwise take for ever.
    steps_left: Cell<usize>,
}

struct BuiltTrace {
    build: Arc<Build>,
    index: usize,
    subject: OnceLock<Subject>,
}

impl Trace for BuiltTrace {
    fn spot(&self, pointer: &str) -> Spot {
        let (build, path) = (&self.build, field::steps(pointer));
        let subject = self.subject.get_or_init(|| build.subject(self.index));
        let Some(object) = build.printed.get(self.index).map(|printed| &printed.object) else {
            return subject.base.spot();
        };
        if path.is_empty() {
            return subject.base.spot();
        }
        let seek = |path: &[String], value: &Value| {
            let length =
                |depth: usize| object.value().pointer(&field::pointer_of(&path[..depth]))?.as_array().map(Vec::len);
            let (kind, name, lengths) = (&*object.kind.name, &*object.name, (0..path.len()).map(length).collect());
            let sought = Sought {
                kind,
                name,
                path: path.to_vec(),
                lengths,
                is_in_place: true,
                value,
                is_value: &|other| other == value,
            };
            Search { build, steps_left: Cell::new(MOST_STEPS) }.writer_of(subject, &sought, build.writers.len())
        };
        let (depth, value) = field::nearest(object.value(), &path);
        let removal = if depth < path.len() { seek(&path[..=depth], &Value::Null) } else { None };
        let found = removal.or_else(|| if depth > 0 { seek(&path[..depth], &value) } else { None });
        found.unwrap_or_else(|| in_base(&subject.base, &path[..depth], &value)).spot()
    }
}

/// For a value whose writer is not certain. A map or a list is where the base has it, as far as no list on the way
/// may have been reordered. For a scalar, no line of the base is right but its first.
fn in_base(base: &Field, path: &[String], value: &Value) -> Field {
    if !value.is_object() && !value.is_array() {
        return base.clone();
    }
    let outside_lists = Vec::from_iter(path.iter().take_while(|step| step.parse::<usize>().is_err()).cloned());
    base.follow(&field::pointer_of(&outside_lists))
}

impl Build {
    pub(super) fn into_objects(self, via: &Arc<str>) -> Vec<Built> {
        let build = Arc::new(self);
        let built = |(index, printed): (usize, &Printed)| {
            let home = build.base_of(printed).map_or_else(|| build.root.spot().file, Base::home);
            let trace = Arc::new(BuiltTrace { build: build.clone(), index, subject: OnceLock::new() });
            Built { manifest: Manifest::new(printed.object.clone(), trace, home, via), yaml: printed.yaml.clone() }
        };
        build.printed.iter().enumerate().map(built).collect()
    }

    /// A patch that replaces all annotations takes the origin with them. The name may still tell.
    fn base_of(&self, printed: &Printed) -> Option<&Base> {
        let named = folder::join(&self.top, &printed.origin).ok().and_then(|path| self.bases.get(&path));
        named.or_else(|| {
            let object = &printed.object;
            let holds =
                |base: &&Base| base.objects(&object.kind.name).iter().any(|own| object.name.contains(&name_of(own)));
            only(self.bases.values().filter(holds))
        })
    }

    pub(super) fn subject(&self, index: usize) -> Subject {
        let document = |own: &Printed| {
            let siblings =
                self.printed.iter().filter(|other| other.origin == own.origin && other.object.kind == own.object.kind);
            Some(
                self.base_of(own)?.document_of(&own.object, &Vec::from_iter(siblings.map(|other| &*other.object.name))),
            )
        };
        let base = self.printed.get(index).and_then(document);
        Subject { index: Some(index), base: base.unwrap_or_else(|| self.root.standing_for(Value::Null)) }
    }

    /// `None` if that cannot be told.
    fn reaches(&self, writer: usize, subject: &Subject) -> Option<bool> {
        self.writers.get(writer)?.marker.as_ref()?;
        let run = || self.tools.kustomize(markers::marked(&self.job, &self.writers)).ok();
        let (marked, index) = (self.marked.get_or_init(run).as_ref()?, subject.index?);
        let (twin, own) = (&marked.get(index)?.object, &self.printed.get(index)?.object);
        let is_same = marked.len() == self.printed.len() && twin.described() == own.described();
        is_same.then(|| twin.value()["metadata"]["annotations"].get(markers::annotation(writer)).is_some())
    }
}

impl Search<'_> {
    /// Where the value is written, if that is certain. Only the writers before `end` count.
    pub(super) fn writer_of(&self, subject: &Subject, sought: &Sought, end: usize) -> Option<Field> {
        self.steps_left.set(self.steps_left.get().checked_sub(end + 1)?);
        let writers = self.build.writers.get(..end)?;
        let in_writers =
            writers.iter().enumerate().flat_map(|(number, writer)| self.likenesses(number, writer, sought));
        let likenesses = Vec::from_iter(sought.likenesses(&subject.base, 0).into_iter().map(Some).chain(in_writers));
        match &likenesses[..] {
            _ if self.build.has_opaque_writer && !sought.value.is_null() => {}
            [Some(only)] => return Some(only.clone()),
            [] if !sought.is_container() => return None,
            _ => {}
        }
        let mut sought = sought.clone();
        for (number, writer) in writers.iter().enumerate().rev() {
            let Some(effect) = self.undo(number, writer, &sought) else { continue };
            match (self.build.reaches(number, subject)?, effect) {
                (false, _) => {}
                (true, Effect::Moved(earlier)) => sought = earlier,
                (true, Effect::Wrote(field)) => return Some(field),
                (true, Effect::Hid) => return None,
            }
        }
        sought.within(&subject.base, 0)
    }

    /// The places where a writer has the value. `None` stands for one that may have it, at no known place.
    fn likenesses(&self, number: usize, writer: &Writer, sought: &Sought) -> Vec<Option<Field>> {
        match &writer.change {
            Change::Patch { patch, target } => {
                patches::likenesses(patch, target, sought).into_iter().map(Some).collect()
            }
            Change::Replacement(replacement) => Vec::from_iter(self.replacement_likeness(number, replacement, sought)),
            _ => match self.undo(number, writer, sought) {
                Some(Effect::Wrote(field)) => vec![Some(field)],
                _ => Vec::new(),
            },
        }
    }

    fn undo<'a>(&self, number: usize, writer: &Writer, sought: &Sought<'a>) -> Option<Effect<'a>> {
        match &writer.change {
            Change::Patch { patch, target } => patches::undo(patch, target, sought),
            Change::Replacement(replacement) => self.undo_replacement(number, replacement, sought),
            Change::Metadata(key, value) => sought.in_metadata(key, value).map(Effect::Wrote),
            Change::ConfigMap { generator, files } => sought.in_generator(generator, files).map(Effect::Wrote),
        }
    }
}
