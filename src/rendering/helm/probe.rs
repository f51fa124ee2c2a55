//! Telling which of a release's values wrote a field.
//!
//! A template can do anything with a value, so a likeness proves nothing. Each value that looks like the field is
//! changed by one character, and the chart is templated again. The one whose change shows in the field wrote it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::template_lines;
use crate::manifests::{Spot, Trace};
use crate::rendering::field::{self, Field, scalar_text};
use crate::rendering::file::File;
use crate::rendering::manifest::{Manifest, Printed};
use crate::rendering::tools::{Argument, Job, Tools};

/// Past these numbers of runs, a finding points at the template.
const MOST_PROBES_OF_A_FIELD: usize = 8;
const MOST_PROBES_OF_A_RELEASE: usize = 100;

/// Values, and how they get to Helm.
#[derive(Clone)]
pub(super) struct Layer {
    pub(super) values: Field,
    pub(super) slot: Slot,
}

#[derive(Clone)]
pub(super) enum Slot {
    File(PathBuf),
    /// The argument's place, and its text before the value.
    Argument(usize, String),
}

/// A finished `helm template`.
pub(super) struct Run {
    printed: Arc<[Printed]>,
    /// What asked for it.
    at: Field,
    files: HashMap<PathBuf, Arc<File>>,
    given: Vec<Layer>,
    /// The chart's own values and then the given ones, once they have been needed.
    layers: OnceLock<Vec<Layer>>,
    job: Job,
    tools: Arc<Tools>,
    probe_count: AtomicUsize,
}

/// A scalar among the values that looks like the field.
struct Suspect<'r> {
    layer: &'r Layer,
    pointer: String,
    text: String,
    /// What it has in common with the field.
    shared: String,
}

struct TemplatedTrace {
    run: Arc<Run>,
    index: usize,
}

impl Trace for TemplatedTrace {
    fn spot(&self, pointer: &str) -> Spot {
        let (run, path) = (&self.run, field::steps(pointer));
        let Some(printed) = run.printed.get(self.index) else { return run.at.spot() };
        let (depth, value) = field::nearest(printed.object.value(), &path);
        let path = &path[..depth];
        let in_template = || match run.template_of(printed) {
            Some(file) => file.spot(template_lines::find(file, printed.object.value(), path, &value)),
            None => run.at.spot(),
        };
        match (depth > 0).then(|| run.writer_of(self.index, path, &value)).flatten() {
            // Nobody can edit the template of a chart that was fetched.
            Some((written, _)) if run.template_of(printed).is_none_or(|file| file.is_fetched()) => written.spot(),
            Some((written, rest)) => field::spot_of_part(&written, &rest, in_template),
            None => in_template(),
        }
    }
}

/// Whether `part` is in `whole`, and not as the middle of a word or of a number.
fn has_word(whole: &str, part: &str) -> bool {
    let is_word = |character: Option<char>| character.is_some_and(char::is_alphanumeric);
    let joins = |left: &str, right: &str| is_word(left.chars().next_back()) && is_word(right.chars().next());
    whole
        .match_indices(part)
        .any(|(start, _)| !joins(&whole[..start], part) && !joins(part, &whole[start + part.len()..]))
}

/// A value may be part of the field, or hold it, or be a template itself for `tpl`.
fn shared_text(value: &str, field: &str) -> Option<String> {
    let literals = value.split("{{").map(|piece| piece.rsplit("}}").next().unwrap_or_default());
    let in_field =
        literals.filter(|piece| piece.contains(|c: char| c.is_ascii_alphanumeric()) && has_word(field, piece));
    let holds_field = !field.is_empty() && has_word(value, field);
    in_field.chain(holds_field.then_some(field)).max_by_key(|piece| piece.len()).map(str::to_owned)
}

/// The same sort of text, with one letter or digit changed.
fn altered(text: &str) -> Option<String> {
    if let Ok(flag) = text.parse::<bool>() {
        return Some((!flag).to_string());
    }
    let (at, last) = text.char_indices().rfind(|(_, character)| character.is_ascii_alphanumeric())?;
    let other = if matches!(last, '9' | 'z' | 'Z') { last as u8 - 1 } else { last as u8 + 1 };
    Some(format!("{}{}{}", &text[..at], char::from(other), &text[at + 1..]))
}

impl Run {
    pub(super) fn new(
        printed: Arc<[Printed]>,
        at: Field,
        files: HashMap<PathBuf, Arc<File>>,
        given: Vec<Layer>,
        job: Job,
        tools: Arc<Tools>,
    ) -> Self {
        Self { printed, at, files, given, layers: OnceLock::new(), job, tools, probe_count: AtomicUsize::new(0) }
    }

    pub(super) fn manifests(self: Arc<Self>, via: &Arc<str>) -> Vec<Manifest> {
        let manifest = |(index, printed): (usize, &Printed)| {
            let template = self.template_of(printed);
            let home = template.map_or_else(|| self.at.object().spot().file, |file| file.home());
            // A template that is not in the checkout is named in the chain, since no line can be shown.
            let via = match template {
                Some(file) if !file.is_fetched() => via.clone(),
                _ => format!("{via} > {}", printed.origin).into(),
            };
            Manifest::new(printed.object.clone(), Arc::new(TemplatedTrace { run: self.clone(), index }), home, &via)
        };
        self.printed.iter().enumerate().map(manifest).collect()
    }

    fn template_of(&self, printed: &Printed) -> Option<&Arc<File>> {
        template_lines::file_of(&printed.origin, &self.files)
    }

    fn layers(&self) -> &[Layer] {
        self.layers.get_or_init(|| {
            let is_editable =
                |(path, file): &(&PathBuf, &Arc<File>)| path.ends_with("values.yaml") && !file.is_fetched();
            let mut files = Vec::from_iter(self.files.iter().filter(is_editable));
            files.sort_by_key(|(path, _)| std::cmp::Reverse((path.iter().count(), *path)));
            let layer = |(path, file): (&PathBuf, &Arc<File>)| {
                Some(Layer { values: file.document().ok()?, slot: Slot::File(path.clone()) })
            };
            files.into_iter().filter_map(layer).chain(self.given.iter().cloned()).collect()
        })
    }

    /// The value that wrote the field, and what follows its part of it.
    fn writer_of(&self, index: usize, path: &[String], value: &Value) -> Option<(Field, String)> {
        let Some(text) = scalar_text(value) else {
            return Some((self.container_writer(index, path, value)?, String::new()));
        };
        let suspect = self.scalar_writer(index, path, &text)?;
        let rest = if suspect.text.contains("{{") { "" } else { field::rest_after(&suspect.shared, &text)? };
        Some((suspect.field(&text), rest.to_owned()))
    }

    /// A map or a list is written where it stands whole among the values, if a scalar in it comes from there.
    fn container_writer(&self, index: usize, path: &[String], value: &Value) -> Option<Field> {
        let leaves = field::leaves(value);
        let (inner, leaf) = leaves.iter().max_by_key(|(_, leaf)| leaf.as_str().map(str::len))?;
        let holds_whole = |suspect: &Suspect| {
            let whole = suspect.layer.values.follow(suspect.pointer.strip_suffix(inner)?);
            (whole.value() == value).then_some(whole)
        };
        let (text, leaf_path) = (scalar_text(leaf)?, [path, &field::steps(inner)].concat());
        let suspects = self.suspects(&text, &leaf_path).into_iter().filter(|suspect| holds_whole(suspect).is_some());
        holds_whole(
            &suspects
                .take(MOST_PROBES_OF_A_FIELD)
                .find(|suspect| self.shows(suspect, index, &leaf_path, &text) == Some(true))?,
        )
    }

    fn scalar_writer(&self, index: usize, path: &[String], text: &str) -> Option<Suspect<'_>> {
        let mut parts = Vec::new();
        for (tried, suspect) in self.suspects(text, path).into_iter().enumerate() {
            if tried == MOST_PROBES_OF_A_FIELD {
                return None;
            }
            match self.shows(&suspect, index, path, text)? {
                true if suspect.shared == text => return Some(suspect),
                true => parts.push(suspect),
                false => {}
            }
        }
        // Of several parts, none is to blame for certain. A value that is a template is where they meet.
        if parts.len() > 1 {
            parts.retain(|part| part.text.contains("{{"));
        }
        parts.pop().filter(|_| parts.is_empty())
    }

    /// The likeliest first: the longest likeness, the field's own key, and the layer that wins.
    fn suspects(&self, text: &str, path: &[String]) -> Vec<Suspect<'_>> {
        let mut suspects = Vec::new();
        for layer in self.layers().iter().rev() {
            for (pointer, leaf) in field::leaves(layer.values.value()) {
                let own = scalar_text(leaf).unwrap_or_default();
                suspects.extend(shared_text(&own, text).map(|shared| Suspect { layer, pointer, text: own, shared }));
            }
        }
        let key = field::pointer_of(&path[path.len().saturating_sub(1)..]);
        suspects.sort_by_key(|suspect| (std::cmp::Reverse(suspect.shared.len()), !suspect.pointer.ends_with(&key)));
        suspects
    }

    /// Whether a change of the suspect shows in the field. `None` if the release has had all its probes.
    fn shows(&self, suspect: &Suspect, index: usize, path: &[String], text: &str) -> Option<bool> {
        if self.probe_count.fetch_add(1, Ordering::Relaxed) >= MOST_PROBES_OF_A_RELEASE {
            return None;
        }
        let outcome = || {
            let change = altered(&suspect.shared)?;
            let (printed, own) =
                (self.tools.helm(suspect.changed_in(&self.job, &change)?).ok()?, self.printed.get(index)?);
            let twin =
                printed.get(index).filter(|twin| printed.len() == self.printed.len() && twin.origin == own.origin)?;
            let now = scalar_text(&field::value_at(twin.object.value(), path)?)?;
            Some(now != text && now.contains(&change))
        };
        Some(outcome().unwrap_or(false))
    }
}

impl Suspect<'_> {
    fn changed_in(&self, job: &Job, change: &str) -> Option<Job> {
        let (mut job, text) = (job.clone(), self.text.replace(&self.shared, change));
        match &self.layer.slot {
            Slot::Argument(place, start) => *job.arguments.get_mut(*place)? = Argument::Text(format!("{start}{text}")),
            Slot::File(path) => {
                let mut values = self.layer.values.value().clone();
                let leaf = values.pointer_mut(&self.pointer)?;
                *leaf = if leaf.is_string() { text.into() } else { text.parse().ok()? };
                job.write(path, &values);
            }
        }
        Some(job)
    }

    /// If it is YAML in a string, the one place in that which has the field's text.
    fn field(&self, text: &str) -> Field {
        let (field, inner) = (self.layer.values.follow(&self.pointer), field::embedded(&self.text).unwrap_or_default());
        let mut places = field::leaves(&inner);
        places.retain(|(_, leaf)| scalar_text(leaf).as_deref() == Some(text));
        if let [(pointer, _)] = &places[..] { field.follow(pointer) } else { field }
    }
}
