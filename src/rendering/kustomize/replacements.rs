//! Tracing a value through `replacements` to its source.

use serde_json::Value;

use super::base::name_of;
use super::sought::{Effect, Sought, only, starts_like};
use super::trace::{Search, Subject};
use crate::rendering::field::{self, Field};
use crate::rendering::manifest::Printed;

/// A field path of `replacements`, such as `spec.rules.[host=a].http` or `metadata.annotations.[a.example/b]`.
fn dotted_steps(path: &str) -> Vec<String> {
    let (mut steps, mut step, mut is_bracketed) = (Vec::new(), String::new(), false);
    let mut characters = path.trim_start_matches('.').chars().chain(['.']);
    while let Some(character) = characters.next() {
        match character {
            '\\' => step.extend(characters.next()),
            '[' if step.is_empty() => is_bracketed = true,
            ']' if is_bracketed => {
                is_bracketed = false;
                if step.contains('=') {
                    step = "*".to_owned();
                }
            }
            '.' if !is_bracketed => steps.push(std::mem::take(&mut step)),
            other => step.push(other),
        }
    }
    steps
}

/// The last target of a replacement that may cover the value, with the steps of its field path.
fn target_of(replacement: &Field, covers: impl Fn(&[String]) -> bool, sought: &Sought) -> Option<(Field, Vec<String>)> {
    replacement.get("targets").items().rev().find_map(|target| {
        let select = &target.value()["select"];
        let mut paths = target.get("fieldPaths").items().map(|path| dotted_steps(&path.text()));
        let path = paths.find(|path| starts_like(&sought.path, path) && covers(path))?;
        sought.may_match(&select["kind"], &select["name"]).then(|| (target.clone(), path))
    })
}

/// With a delimiter, a replacement takes a part of its source, or writes a part of its target.
fn cuts(side: &Field) -> bool {
    side.follow("/options/delimiter").is_set()
}

impl Search<'_> {
    /// Nothing if it plainly writes another field. It has the source if that has all of the value, and else `None`.
    pub(super) fn replacement_likeness(
        &self,
        writer: usize,
        replacement: &Field,
        sought: &Sought,
    ) -> Option<Option<Field>> {
        let (target, path) = target_of(replacement, |_| true, sought)?;
        let is_whole = !cuts(&target) && !cuts(&replacement.get("source"));
        Some(is_whole.then(|| self.in_source(writer, replacement, &target, path.len(), sought)).flatten())
    }

    /// If the source cannot be found, the replacement itself is the place.
    pub(super) fn undo_replacement<'a>(
        &self,
        writer: usize,
        replacement: &Field,
        sought: &Sought<'a>,
    ) -> Option<Effect<'a>> {
        let covers =
            |path: &[String]| !sought.is_in_place || path.iter().zip(&sought.path).all(|(a, b)| a == b || a == "*");
        let (target, path) = target_of(replacement, covers, sought)?;
        // A selector may mean other items of the list.
        let may_be_another =
            !sought.is_in_place || target.get("fieldPaths").items().any(|path| path.text().contains('='));
        Some(match self.in_source(writer, replacement, &target, path.len(), sought) {
            Some(field) => Effect::Wrote(field),
            None if may_be_another || cuts(&target) => Effect::Hid,
            None => Effect::Wrote(replacement.clone()),
        })
    }

    /// `depth` is the number of steps in the target's field path.
    fn in_source(
        &self,
        writer: usize,
        replacement: &Field,
        target: &Field,
        depth: usize,
        sought: &Sought,
    ) -> Option<Field> {
        let (source, literal) = (replacement.get("source"), replacement.get("sourceValue"));
        let is_value = |value: &Value| match (field::scalar_text(value), field::scalar_text(sought.value)) {
            (Some(own), Some(text)) if cuts(target) => !cuts(&source) && field::rest_after(&own, &text) == Some(""),
            (Some(own), Some(text)) if cuts(&source) => own.contains(&text),
            // A string of a ConfigMap takes the type of the field that it is written into.
            (Some(own), Some(text)) => own == text,
            _ => (sought.is_value)(value),
        };
        if literal.is_set() {
            return is_value(literal.value()).then_some(literal);
        }
        let (subject, kind, name) = self.source_of(&source)?;
        let path = [&dotted_steps(&source.get("fieldPath").text_or("metadata.name")), &sought.path[depth..]].concat();
        let (lengths, is_in_place) = (vec![None; path.len()], !path.iter().any(|step| step == "*"));
        let sought =
            Sought { kind: &kind, name: &name, path, lengths, is_in_place, value: sought.value, is_value: &is_value };
        self.writer_of(&subject, &sought, writer)
    }

    /// The one object that a replacement's source selects, with its kind and its name.
    fn source_of(&self, source: &Field) -> Option<(Subject, String, String)> {
        let (kind, name) = (source.get("kind").text(), source.get("name").text());
        let may_be = |printed: &Printed| printed.object.kind.name == kind && printed.object.name.contains(&name);
        let built = self.build.printed.iter().enumerate().filter(|(_, printed)| may_be(printed));
        let built =
            built.map(|(index, printed)| (self.build.subject(index), kind.clone(), printed.object.name.clone()));
        // A generated object has no document to say what its name was.
        let is_named = |(subject, _, built): &(Subject, String, String)| {
            name.is_empty() || *built == name || name_of(&subject.base) == name || !subject.base.is_set()
        };
        let built = Vec::from_iter(built.filter(is_named));
        if !built.is_empty() {
            return only(built);
        }
        // It is `local-config`, and so not in the output.
        let written =
            self.build.bases.values().flat_map(|base| base.objects(&kind)).filter(|object| name_of(object) == name);
        let base = only(written).unwrap_or_else(|| source.standing_for(Value::Null));
        Some((Subject { index: None, base }, kind, name))
    }
}
