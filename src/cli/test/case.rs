//! Running one test case.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::file;
use crate::cli::inputs::groups_of;
use crate::document::{Document, Node};
use crate::engine::{self, NodeRepairs, Request, User};
use crate::kinds::{Kind, Object};
use crate::manifests::{Diagnostic, Inputs, OfflineFacts, Origin, Reading, SourceFile};
use crate::model::{Finding, Outcome, Stored};
use crate::policy::{ClusterError, Policy};
use crate::settings::{Mistakes, Setting, scalar_text};
use crate::values::text::{quoted, suggestion};
use crate::webhook::today;

pub(super) struct Case<'a> {
    pub(super) node: Node<'a>,
    /// The same case, as kubectl would read it.
    pub(super) as_manifest: Node<'a>,
    pub(super) defaults: Node<'a>,
    pub(super) folder: &'a Path,
    pub(super) policy: &'a Policy,
    pub(super) mistakes: &'a Mistakes,
}

fn items(list: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    list.children().chain((list.is_written() && !list.is_list()).then_some(list))
}

impl<'a> Case<'a> {
    fn setting(&self, setting: &Setting) -> Option<Node<'a>> {
        [self.node, self.defaults].into_iter().map(|parent| parent.get(setting.key)).find(|node| node.is_written())
    }

    fn unreadable(&self, at: Node, errors: &[Diagnostic]) {
        for error in errors {
            let line = error.position.map(|position| format!(":{}", position.line)).unwrap_or_default();
            self.mistakes.add(
                at,
                format!("{}{line}: {}", error.file, error.message),
                "paths start at the test file's folder",
            );
        }
    }

    fn objects(&self, setting: &Setting) -> Vec<(Kind<'static>, Document<'static>)> {
        let field = self.node.get(setting.key);
        let reference =
            field.written().map(|text| text.split_once('#').map_or((text, None), |(path, name)| (path, Some(name))));
        let inputs = match reference {
            Some((path, _)) => Inputs::read(&[self.folder.join(path)]),
            None => Inputs::of(vec![SourceFile::new(
                "the object",
                Origin::Stream,
                self.as_manifest.get(setting.key).to_value().to_string(),
            )]),
        };
        let visited = inputs.visit(&Reading::default().of_every_kind(), &|_| {}, |found| {
            let is_wanted = reference.and_then(|(_, name)| name).is_none_or(|name| name == found.object.shown_name());
            is_wanted.then(|| (found.object.kind.to_static(), found.object.root.to_document()))
        });
        self.unreadable(field, &visited.errors);
        let objects: Vec<_> = visited.results.into_iter().flatten().collect();
        if objects.is_empty() && visited.errors.is_empty() {
            self.mistakes.add(
                field,
                "this gives no object",
                "an object needs `apiVersion` and `kind`, and #NAME must be its name",
            );
        }
        objects
    }

    /// How the result differs from what is expected. `None` if the case has a mistake.
    pub(super) fn run(&self, exercised: &mut HashSet<Arc<str>>) -> Option<Vec<String>> {
        let expect = self.node.get(file::EXPECT.key);
        for id in Outcome::ALL.into_iter().flat_map(|outcome| items(expect.get(outcome.name()))) {
            let known = || {
                crate::checks::manuals().map(|manual| manual.id).chain(self.policy.check_ids.iter().map(String::as_str))
            };
            if !known().any(|known| known == scalar_text(id)) {
                self.mistakes.add(
                    id,
                    format!("unknown check id {}", quoted(&scalar_text(id))),
                    suggestion(&scalar_text(id), known()),
                );
            }
        }
        let named = self.setting(&file::CLUSTER);
        let cluster = self.policy.cluster(named.map(scalar_text).as_deref());
        let explain = |error| match error {
            ClusterError::Unnamed(known) => {
                ("the policy declares clusters".to_owned(), format!("set `cluster`; {known}"))
            }
            ClusterError::Unknown(name, known) => (format!("the policy has no cluster {name}"), known),
            ClusterError::NoneDeclared(_) => {
                ("the policy declares no clusters".to_owned(), "remove `cluster`".to_owned())
            }
        };
        let cluster = cluster
            .map_err(explain)
            .map_err(|(message, help)| self.mistakes.add(named.unwrap_or(self.node), message, help))
            .ok()?;
        let date = match self.setting(&file::DATE) {
            Some(date) => scalar_text(date)
                .parse()
                .map_err(|_| self.mistakes.add(date, "this is not a date", "write YYYY-MM-DD"))
                .ok()?,
            None => today(),
        };
        let mut facts = OfflineFacts::default();
        for path in self.setting(&file::FACTS).into_iter().flat_map(items) {
            let reading = Reading { kinds: cluster.fact_kinds().into_iter().collect(), ..Reading::default() };
            let learnt = facts.learn(&Inputs::read(&[self.folder.join(&*scalar_text(path))]), &reading);
            self.unreadable(path, &learnt.err().unwrap_or_default());
        }
        let stored = self.setting(&file::STORED).map(|field| (field, self.objects(&file::STORED)));
        if let Some((field, _)) = stored.as_ref().filter(|(_, objects)| objects.len() > 1) {
            self.mistakes.add(*field, "this gives several stored objects", "pick one with FILE#NAME");
        }
        let stored = stored.as_ref().and_then(|(_, objects)| objects.first()).map(|(_, document)| document.root());
        let user = self.setting(&file::USER).map(scalar_text);
        let stated: Vec<_> =
            items(self.node.get(file::GROUPS.key)).map(|group| scalar_text(group).into_owned()).collect();
        let groups = groups_of(user.as_deref(), &stated);
        let groups: Vec<_> = groups.iter().map(String::as_str).collect();
        let request = Request {
            stored: stored.as_ref().map(|stored| stored as &dyn Stored),
            user: user.as_deref().or((!stated.is_empty()).then_some("")).map(|name| User { name, groups: &groups }),
            ..Request::new(cluster, date, &facts)
        };
        let mut differences = Vec::new();
        for (kind, document) in self.objects(&file::OBJECT) {
            let object = Object::described(document.root(), kind, None);
            let findings = engine::admit(&object, &request);
            exercised.extend(findings.iter().map(|finding| finding.rule.clone()));
            let repaired = engine::repair(&object, &request, NodeRepairs::AsAdmitted)
                .map_or_else(|| object.root.to_value(), |repaired| repaired.value);
            let found = self.differences(&findings, &repaired);
            differences.extend(found.into_iter().map(|difference| format!("{}: {difference}", object.shown_name())));
        }
        Some(differences)
    }

    fn differences(&self, findings: &[Finding], repaired: &serde_json::Value) -> Vec<String> {
        let mut differences = Vec::new();
        for outcome in Outcome::ALL {
            let expected: BTreeSet<_> =
                items(self.node.at(&[file::EXPECT.key, outcome.name()])).map(scalar_text).collect();
            let found = || findings.iter().filter(|finding| finding.outcome == outcome);
            let missing = expected.iter().filter(|id| !found().any(|finding| finding.check == **id));
            differences.extend(missing.map(|id| format!("expected {}[{id}], which was not found", outcome.name())));
            let unexpected = found().filter(|finding| !expected.contains(&*finding.check));
            differences.extend(unexpected.map(|f| {
                format!("unexpected {}[{}] at {}: {} (rule {})", outcome.name(), f.check, f.field(), f.message, f.rule)
            }));
        }
        for expected in self.as_manifest.at(&[file::EXPECT.key, file::REPAIRED.key]).children() {
            let (pointer, wanted) = (expected.key(), expected.to_value());
            if !pointer.starts_with('/') {
                self.mistakes.add(
                    expected,
                    format!("{} is no JSON pointer", quoted(pointer)),
                    "write /metadata/labels/a, with ~1 for a / in a key",
                );
            }
            let actual = repaired.pointer(pointer).unwrap_or(&serde_json::Value::Null);
            differences.extend((*actual != wanted).then(|| format!("{pointer} is {actual}, not {wanted}")));
        }
        differences
    }
}
