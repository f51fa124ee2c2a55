//! Telling where a value of a built object is written.
//!
//! kustomize computes no values: each is copied from a base or from a writer. So the answer is the last writer that
//! has this value at this path, and that reaches the object. With none, it is the base.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::base::{Base, name_of};
use super::writers::{Change, Sought, Writer, dotted_steps, paths_like};
use super::{Built, markers};
use crate::manifests::{Spot, Trace};
use crate::rendering::field::{self, Field};
use crate::rendering::folder;
use crate::rendering::manifest::{Manifest, Printed};
use crate::rendering::tools::{Job, Tools};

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
struct Subject {
    /// Its place in the output. An object that is only a source of replacements may have none.
    index: Option<usize>,
    base: Field,
}

/// A writer that has the value.
struct Candidate {
    writer: usize,
    /// Where to report it. A replacement of a small part of the value has no such place.
    field: Option<Field>,
    /// Whether the value itself was found, and not just a writer of its path.
    has_value: bool,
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
            let is_value = |other: &Value| other == value;
            let context = context_of(object.value(), path, value);
            let sought = Sought {
                kind: &object.kind.name,
                name: &object.name,
                path: path.to_vec(),
                text: field::scalar_text(value),
                is_value: &is_value,
                context,
            };
            build.writer_of(subject, &sought, build.writers.len())
        };
        let (depth, value) = field::nearest(object.value(), &path);
        let removal = if depth < path.len() { seek(&path[..=depth], &Value::Null) } else { None };
        let found = removal.or_else(|| seek(&path[..depth], &value).filter(|_| depth > 0));
        found.unwrap_or_else(|| in_base(&subject.base, &path[..depth], &value)).spot()
    }
}

/// The smallest part around a value that no other item of its lists has too, if the value alone is not such.
fn context_of(object: &Value, path: &[String], value: &Value) -> Option<(usize, Value)> {
    let is_alone = |path: &[String], value: &Value| paths_like(object, path, &|other| other == value).len() <= 1;
    if is_alone(path, value) {
        return None;
    }
    let around = |depth: usize| Some((depth, field::value_at(object, &path[..depth])?));
    (0..path.len()).rev().filter_map(around).find(|(depth, part)| is_alone(&path[..*depth], part))
}

/// For a value that nothing has as it is. A map or a list has been changed inside, and is where the base has it,
/// unless it is in a list that may have been reordered. For a scalar, no line of the base is right but its first.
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

    fn subject(&self, index: usize) -> Subject {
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

    /// Where the value is written, if that is certain. Only the writers before `end` count.
    fn writer_of(&self, subject: &Subject, sought: &Sought, end: usize) -> Option<Field> {
        let candidates = Vec::from_iter((0..end).filter_map(|writer| self.candidate(writer, sought)));
        let in_base = sought.within(&subject.base, 0);
        if let ([only], None) = (&candidates[..], &in_base)
            && only.has_value
            && !self.has_opaque_writer
        {
            return only.field.clone();
        }
        for candidate in candidates.into_iter().rev() {
            if self.reaches(candidate.writer, subject)? {
                return candidate.field;
            }
        }
        in_base
    }

    fn candidate(&self, writer: usize, sought: &Sought) -> Option<Candidate> {
        let field = match &self.writers.get(writer)?.change {
            Change::Patch { patch, target } => sought.in_patch(patch, target),
            Change::Metadata(key, value) => sought.in_metadata(key, value),
            Change::ConfigMap { generator, files } => sought.in_generator(generator, files),
            Change::Replacement(replacement) => return self.replaced(writer, replacement, sought),
        };
        Some(Candidate { writer, field: Some(field?), has_value: true })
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

    /// A replacement is traced on to its source. If that cannot be found, the replacement itself is the place.
    fn replaced(&self, writer: usize, replacement: &Field, sought: &Sought) -> Option<Candidate> {
        let (target, depth) = sought.target_in(replacement)?;
        let source = replacement.get("source");
        // With a delimiter, the replacement takes a part of its source, or writes a part of its target.
        let [takes_part, writes_part] = [&source, &target].map(|side| side.follow("/options/delimiter").is_set());
        let is_value = |value: &Value| match (field::scalar_text(value), &sought.text) {
            (Some(own), Some(text)) if writes_part => !takes_part && field::answers_for(&own, text),
            (Some(own), Some(text)) if takes_part => own.contains(text),
            _ => (sought.is_value)(value),
        };
        let literal =
            Some(replacement.get("sourceValue")).filter(|literal| literal.is_set() && is_value(literal.value()));
        let found = literal.or_else(|| {
            let (subject, kind, name) = self.source_of(&source)?;
            let path = [dotted_steps(&source.get("fieldPath").text_or("metadata.name")), sought.path[depth..].to_vec()]
                .concat();
            let text = sought.text.clone();
            self.writer_of(
                &subject,
                &Sought { kind: &kind, name: &name, path, text, is_value: &is_value, context: None },
                writer,
            )
        });
        // A selector may mean other items of the list.
        let may_be_another = writes_part || target.get("fieldPaths").items().any(|path| path.text().contains('='));
        let has_value = found.is_some() && !takes_part && !writes_part;
        Some(Candidate { writer, field: found.or_else(|| (!may_be_another).then(|| replacement.clone())), has_value })
    }

    /// The one object that a replacement's source selects, with its kind and its name.
    fn source_of(&self, source: &Field) -> Option<(Subject, String, String)> {
        let (kind, name) = (source.get("kind").text(), source.get("name").text());
        let may_be = |printed: &Printed| printed.object.kind.name == kind && printed.object.name.contains(&name);
        let built = self.printed.iter().enumerate().filter(|(_, printed)| may_be(printed));
        let built = built.map(|(index, printed)| (self.subject(index), kind.clone(), printed.object.name.clone()));
        // A generated object has no document to say what its name was.
        let is_named = |(subject, _, built): &(Subject, String, String)| {
            name.is_empty() || *built == name || name_of(&subject.base) == name || !subject.base.is_set()
        };
        let built = Vec::from_iter(built.filter(is_named));
        if !built.is_empty() {
            return only(built.into_iter());
        }
        // It is `local-config`, and so not in the output.
        let written = self.bases.values().flat_map(|base| base.objects(&kind)).filter(|object| name_of(object) == name);
        let base = only(written).unwrap_or_else(|| source.standing_for(Value::Null));
        Some((Subject { index: None, base }, kind, name))
    }
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    items.next().filter(|_| items.next().is_none())
}
