//! From a file's text to the objects in it.

use rayon::prelude::*;
use serde::Serialize;
use serde_json::value::RawValue;

use super::kustomize::{self, Kustomizations};
use super::terraform::{self, Sensitive};
use super::{Diagnostic, Origin, Reading, SourceFile, placeholders, template};
use crate::document::{Document, Node, Span};
use crate::kinds::{Kind, Object};
use crate::yaml::{self, Chunk, Dialect, Lines, SyntaxError};

/// An object, and where it came from.
pub(crate) struct Found<'a> {
    pub(crate) object: Object<'a>,
    pub(crate) file: &'a SourceFile,
    pub(crate) lines: &'a Lines<'a>,
    /// The Helm template or the Terraform address behind it.
    pub(crate) source: Option<&'a str>,
    /// Its document, and its pointer in that, if it is written there as it is.
    pub(crate) home: Option<(Chunk<'a>, Node<'a>)>,
    pub(crate) planned: Option<Planned<'a>>,
}

/// What a Terraform plan adds to an object.
pub(crate) struct Planned<'a> {
    pub(crate) span: Span,
    pub(crate) prior: Option<Node<'a>>,
    pub(crate) sensitive: Sensitive,
}

#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Counts {
    pub(crate) files: usize,
    /// Of any kind.
    pub(crate) objects: usize,
    pub(crate) skipped: usize,
    /// Objects of a kind that matters.
    pub(crate) judged: usize,
    /// HelmReleases.
    pub(crate) not_rendered: usize,
}

pub(crate) struct Visited<T> {
    pub(crate) results: Vec<T>,
    pub(crate) errors: Vec<Diagnostic>,
    pub(crate) notices: Vec<Diagnostic>,
    /// Planned objects of which not even the kind is known, each with its address.
    pub(crate) unknown: Vec<(Diagnostic, String)>,
    pub(crate) counts: Counts,
}

impl<T> Default for Visited<T> {
    fn default() -> Self {
        Self {
            results: Vec::new(),
            errors: Vec::new(),
            notices: Vec::new(),
            unknown: Vec::new(),
            counts: Counts::default(),
        }
    }
}

impl Counts {
    pub(crate) fn add(&mut self, more: Self) {
        self.files += more.files;
        self.objects += more.objects;
        self.skipped += more.skipped;
        self.judged += more.judged;
        self.not_rendered += more.not_rendered;
    }
}

impl<T> Visited<T> {
    pub(super) fn then(mut self, next: Self) -> Self {
        self.results.extend(next.results);
        self.errors.extend(next.errors);
        self.notices.extend(next.notices);
        self.unknown.extend(next.unknown);
        self.counts.add(next.counts);
        self
    }

    pub(crate) fn map<U>(self, convert: impl FnMut(T) -> U) -> Visited<U> {
        let Self { results, errors, notices, unknown, counts } = self;
        Visited { results: results.into_iter().map(convert).collect(), errors, notices, unknown, counts }
    }

    pub(super) fn skipped() -> Self {
        Self { counts: Counts { skipped: 1, ..Counts::default() }, ..Self::default() }
    }
}

pub(super) struct FileReader<'a, T> {
    pub(super) file: &'a SourceFile,
    pub(super) lines: &'a Lines<'a>,
    pub(super) reading: &'a Reading,
    /// The one that the file's kustomizations set.
    namespace: Option<&'a str>,
    visit: &'a (dyn Fn(&Found) -> T + Sync),
}

pub(super) fn visit_file<T: Send>(
    file: &SourceFile,
    reading: &Reading,
    kustomizations: &Kustomizations,
    progress: &(dyn Fn(usize) + Sync),
    visit: &(dyn Fn(&Found) -> T + Sync),
) -> Visited<T> {
    if let Some(notice) = kustomizations.as_patch(file, reading) {
        return Visited { notices: notice.into_iter().collect(), ..Visited::skipped() };
    }
    let namespace = kustomizations.namespace_of(file);
    let reader = FileReader { file, lines: &Lines::new(&file.text), reading, namespace, visit };
    if matches!(file.origin, Origin::Cluster) {
        return reader.page();
    }
    let read = |chunk: Result<Chunk, SyntaxError>| match chunk {
        Ok(chunk) => {
            progress(chunk.text.len());
            reader.document(chunk)
        }
        Err(error) => reader.unreadable(&file.text, 0, error),
    };
    let mut all = yaml::split(&file.text).into_par_iter().map(read).reduce(Visited::default, Visited::then);
    // A template breaks in many of its documents, for one reason.
    let message = template::message(file);
    let mut is_first = true;
    all.errors.retain(|error| error.message != message || std::mem::take(&mut is_first));
    if matches!(file.origin, Origin::Stream) && all.counts.objects == 0 && all.errors.is_empty() {
        let problem = |state| {
            Diagnostic::new(&file.name, format!("standard input {state}; did the command before the pipe fail?"))
        };
        if file
            .text
            .lines()
            .map(str::trim)
            .all(|line| line.is_empty() || line.starts_with('#') || line.starts_with("---"))
        {
            all.errors.push(problem("is empty"));
        } else if all.counts.skipped > 0 {
            all.notices.push(problem("holds no Kubernetes object"));
        }
    }
    all
}

impl<T: Send> FileReader<'_, T> {
    pub(super) fn problem(&self, offset: usize, message: impl ToString) -> Diagnostic {
        Diagnostic { position: Some(self.lines.position(offset)), ..Diagnostic::new(&self.file.name, message) }
    }

    pub(super) fn error(&self, offset: usize, message: impl ToString) -> Visited<T> {
        Visited { errors: vec![self.problem(offset, message)], ..Visited::default() }
    }

    fn unreadable(&self, text: &str, start: usize, error: SyntaxError) -> Visited<T> {
        let is_template = template::is_template(text, error.offset.saturating_sub(start));
        let is_json = self.file.path().and_then(|path| path.extension()).is_some_and(|extension| extension == "json");
        let is_foreign = is_template
            || (is_json && (text.contains("//") || text.contains("/*")))
            || !error.message.starts_with("not valid");
        if is_foreign
            && !self.file.is_named()
            && !template::may_hold_checked_kind(text, self.reading)
            && !self.names_kind_inline(text, is_template)
        {
            return Visited::skipped();
        }
        self.error(error.offset, if is_template { template::message(self.file) } else { error.message })
    }

    /// In flow style or JSON, `kind` need not start a line.
    fn names_kind_inline(&self, text: &str, is_template: bool) -> bool {
        !is_template && text.contains("kind") && self.reading.kinds.iter().any(|kind| text.contains(&*kind.name))
    }

    fn document(&self, chunk: Chunk) -> Visited<T> {
        let mut document = match chunk.read(Dialect::Kubectl) {
            Ok(Some(document)) if document.root().content().is_some() => document,
            Ok(_) => return Visited::default(),
            Err(error) => return self.unreadable(chunk.text, chunk.offset, error),
        };
        if terraform::is_terraform(document.root()) {
            return terraform::visit(self, document.root());
        }
        if memchr::memchr2(b'$', b'{', chunk.text.as_bytes()).is_some() || chunk.text.contains("ENC[") {
            placeholders::mark(&mut document, &self.file.text, &self.reading.vars);
        }
        let root = document.root();
        let is_bare_kustomization =
            root.get("apiVersion").written().is_some_and(|version| version.starts_with("kustomize.config.k8s.io/"));
        if is_bare_kustomization
            || (kustomize::is_kustomization(self.file) && !root.at(&["metadata", "name"]).is_written())
        {
            return Visited {
                notices: kustomize::notices(self.file, root, self.lines, self.reading),
                ..Visited::skipped()
            };
        }
        if root.is_list() && self.file.is_named() && root.children().any(|item| item.get("kind").is_written()) {
            return self.error(
                root.span().start,
                "kubectl reads no top-level list; put the objects under `items` in a `kind: List`",
            );
        }
        let items = root.get("items");
        match root.get("kind").written() {
            Some(kind) if items.is_list() || (items.is_written() && kind.ends_with("List")) => {
                self.each(chunk, items.children().collect(), Some(root))
            }
            _ => self.object(chunk, root, None),
        }
    }

    fn each(&self, chunk: Chunk, nodes: Vec<Node>, list: Option<Node>) -> Visited<T> {
        nodes.into_par_iter().map(|node| self.object(chunk, node, list)).reduce(Visited::default, Visited::then)
    }

    fn object(&self, chunk: Chunk, node: Node, list: Option<Node>) -> Visited<T> {
        let at = node.span().start;
        // As in kubectl, an item with neither field takes both from its list.
        let typed = list.filter(|_| !node.get("kind").is_written() && !node.get("apiVersion").is_written());
        let (version, kind) = (typed.unwrap_or(node).get("apiVersion"), typed.unwrap_or(node).get("kind"));
        let name =
            kind.written().map(|name| if typed.is_some() { name.strip_suffix("List").unwrap_or(name) } else { name });
        let Some(name) = name.filter(|name| !name.is_empty() && !name.starts_with("ENC[")) else {
            return Visited::skipped();
        };
        if list.is_some() && node.get("items").is_list() {
            return self.error(at, "kubectl refuses a list inside a list; move these items up");
        }
        let is_checked_name = self.reading.kinds.iter().any(|kind| kind.name == name);
        match [kind, version].into_iter().find(|field| field.text_or_empty().map_or(true, str::is_empty)) {
            Some(field)
                if field.written().is_some_and(|text| text.contains("{{"))
                    && (is_checked_name || kind.is_unknown()) =>
            {
                return self.error(field.span().start, template::message(self.file));
            }
            Some(field) if is_checked_name || (kind.is_unknown() && version.is_written()) => {
                return self.error(
                    field.span().start,
                    "`apiVersion` and `kind` must be written out; add what is missing, or pass --var",
                );
            }
            Some(_) => return Visited::skipped(),
            None => {}
        }
        let kind = Kind::of(version.written().unwrap_or_default(), name);
        if let Some(meant) = kind.misspells().filter(|meant| self.reading.kinds.contains(meant)) {
            return self.error(at, format!("no cluster serves {}; did you mean {}?", kind.to_full(), meant.to_full()));
        }
        let inner = match (&*kind.group, name) {
            ("kro.run", "ResourceGraphDefinition") => {
                node.at(&["spec", "resources"]).children().map(|resource| resource.get("template")).collect()
            }
            ("template.openshift.io" | "", "Template") => node.get("objects").children().collect(),
            _ => Vec::new(),
        };
        let not_rendered = usize::from(name == "HelmRelease" && kind.group.starts_with("helm."));
        let is_helm = |node: Node| node.is_unknown() && node.written().is_some_and(template::has_helm_action);
        let object = Object::described(node.rooted(), kind, self.namespace.or(self.reading.namespace.as_deref()));
        let notice = self.moved(&object).map(|message| self.problem(at, message));
        let mut own = match node.descendants().find(|node| is_checked_name && is_helm(*node)) {
            Some(action)
                if self.reading.kinds.contains(&object.kind) && !matches!(self.file.origin, Origin::Stream) =>
            {
                self.error(action.span().start, template::message(self.file))
            }
            _ => {
                let source = chunk.text.lines().take(3).find_map(|line| line.strip_prefix("# Source: "));
                self.offer(Found {
                    object,
                    file: self.file,
                    lines: self.lines,
                    source,
                    home: Some((chunk, node)),
                    planned: None,
                })
            }
        };
        own.counts.not_rendered += not_rendered;
        own.notices.extend(notice);
        own.then(self.each(chunk, inner.into_iter().filter(|node: &Node| node.is_map()).collect(), None))
    }

    /// kustomize overrides a stated namespace too.
    fn moved(&self, object: &Object) -> Option<String> {
        let (set, stated) = self.namespace.zip(object.shown_namespace()).filter(|(set, stated)| set != stated)?;
        let advice = "run `kustomize build DIR | fleetgate check -`";
        self.reading
            .kinds
            .contains(&object.kind)
            .then(|| format!("it is judged in {stated}, but its kustomization moves it to {set}; {advice}"))
    }

    pub(super) fn offer(&self, found: Found) -> Visited<T> {
        let results: Vec<_> = (self.reading.visits_all || self.reading.kinds.contains(&found.object.kind))
            .then(|| (self.visit)(&found))
            .into_iter()
            .collect();
        Visited {
            counts: Counts { objects: 1, judged: results.len(), ..Counts::default() },
            results,
            ..Visited::default()
        }
    }

    /// Stored objects have no placeholders and no lines, so they take the webhook's short way.
    fn page(&self) -> Visited<T> {
        #[derive(serde::Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Page<'t> {
            api_version: &'t str,
            kind: &'t str,
            #[serde(borrow)]
            items: Option<Vec<&'t RawValue>>,
        }
        let failed = |error| Visited {
            errors: vec![Diagnostic::new(&self.file.name, format!("sent a list that is not valid: {error}"))],
            ..Visited::default()
        };
        let page = match serde_json::from_str::<Page>(&self.file.text) {
            Ok(page) => page,
            Err(error) => return failed(error),
        };
        let kind = Kind::of(page.api_version, page.kind.strip_suffix("List").unwrap_or(page.kind));
        let visit = |item: &RawValue| match Document::from_json(item.get()) {
            Ok(document) => {
                let object = Object::stored(document.root(), kind.clone(), page.api_version);
                self.offer(Found {
                    object,
                    file: self.file,
                    lines: self.lines,
                    source: None,
                    home: None,
                    planned: None,
                })
            }
            Err(error) => failed(error),
        };
        page.items.unwrap_or_default().into_par_iter().map(visit).reduce(Visited::default, Visited::then)
    }
}
