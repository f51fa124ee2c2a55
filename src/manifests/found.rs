//! An object with its provenance, and the results of visiting many.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use super::terraform::Sensitive;
use super::unrendered::Unrendered;
use super::{Built, Diagnostic, SourceFile, Spot, placeholders};
use crate::document::{Node, Span};
use crate::kinds::{Object, Place};
use crate::yaml::{Chunk, Lines, Position};

/// An object that was found in an input.
pub(crate) struct Found<'a> {
    pub(crate) object: Object<'a>,
    pub(crate) file: &'a SourceFile,
    pub(crate) lines: &'a Lines<'a>,
    pub(crate) provenance: Provenance<'a>,
    /// The namespaces of the kustomize builds that hold it, if those differ. It is judged in each.
    pub(crate) places: Vec<Place<'a>>,
    /// For each of those builds, the namespace that it sets, if it sets one.
    pub(crate) build_namespaces: &'a [Option<&'a str>],
}

/// Where an object came from.
pub(crate) enum Provenance<'a> {
    File(Written<'a>),
    /// It is in the output of Helm, which names its template.
    Rendered(Written<'a>, &'a str),
    /// `--render` has made it. The node is the object within what was made, which may hold it as a template.
    Built(&'a Built, Node<'a>),
    Plan(Planned<'a>),
    Cluster,
}

/// An object's text in its file.
#[derive(Clone, Copy)]
pub(crate) struct Written<'a> {
    pub(crate) document: Chunk<'a>,
    /// The object within that document, which may be a list of many.
    pub(crate) node: Node<'a>,
}

/// What a Terraform plan says of an object.
pub(crate) struct Planned<'a> {
    /// The field with its resource's address.
    pub(crate) address: Node<'a>,
    /// The object that it replaces.
    pub(crate) prior: Option<Node<'a>>,
    pub(crate) sensitive: Sensitive,
}

impl<'a> Provenance<'a> {
    /// The text to show for a JSON pointer. That is its nearest parent, if the field is absent.
    pub(crate) fn locate(&self, pointer: &str) -> Option<Span> {
        match self {
            Self::File(written) | Self::Rendered(written, _) => Some(written.node.follow(pointer).span()),
            Self::Plan(planned) => Some(planned.address.span()),
            Self::Built(..) | Self::Cluster => None,
        }
    }

    /// As `locate`, for a built object, whose fields are written in many files.
    pub(crate) fn spot(&self, pointer: &str) -> Option<Spot> {
        let Self::Built(built, node) = self else { return None };
        Some(built.trace.spot(&format!("{}{pointer}", node.pointer())))
    }

    /// The text into which a repair can be written, or why there is none.
    pub(crate) fn editable(&self) -> Result<Written<'a>, &'static str> {
        match self {
            Self::File(written) | Self::Rendered(written, _) => {
                let root = written.node.lineage().last().unwrap_or(written.node).parent();
                if root.get("sops").is_map() {
                    Err("SOPS signs this file; make the change with `sops edit`")
                } else {
                    Ok(*written)
                }
            }
            Self::Built(..) => Err("it is rendered; change its source"),
            Self::Plan(_) => Err("a Terraform plan is no source; change the configuration"),
            Self::Cluster => Err("it is stored in a cluster; change its source"),
        }
    }

    /// The Helm template, the chain of builds or the Terraform address behind the object.
    pub(crate) fn source(&self) -> Option<&'a str> {
        match self {
            Self::Rendered(_, template) => Some(template),
            Self::Built(built, _) => Some(&built.chain),
            Self::Plan(planned) => planned.address.written(),
            Self::File(_) | Self::Cluster => None,
        }
    }

    /// Whether a cluster holds the object already.
    pub(crate) fn is_stored(&self) -> bool {
        matches!(self, Self::Cluster)
    }

    pub(crate) fn planned(&self) -> Option<&Planned<'a>> {
        if let Self::Plan(planned) = self { Some(planned) } else { None }
    }
}

impl<'a> Found<'a> {
    /// The object in each namespace that some build puts it in. That is nearly always just one.
    pub(crate) fn as_built(&self) -> impl Iterator<Item = Object<'a>> {
        let own = self.places.is_empty().then_some(self.object.place);
        own.into_iter().chain(self.places.iter().copied()).map(|place| self.object.at(place))
    }

    /// As `as_built`, and also where the object states no namespace and its builds give it several.
    /// A Namespace is inside itself, under each name that a build gives it.
    pub(crate) fn in_every_build(&self) -> Vec<Object<'a>> {
        let own = if self.object.is_namespace() { self.object.inside_itself() } else { self.object.clone() };
        let mut places = Vec::new();
        for namespace in self.build_namespaces.iter().filter(|_| own.place != Place::Cluster) {
            let place = namespace.filter(|name| !name.contains('$')).map_or(own.place, Place::Namespace);
            if !places.contains(&place) {
                places.push(place);
            }
        }
        if places.is_empty() { vec![own] } else { places.into_iter().map(|place| own.at(place)).collect() }
    }

    /// The file in which a field is written, and its place there.
    pub(crate) fn location(&self, pointer: &str) -> (Arc<str>, Option<Position>) {
        match self.provenance.spot(pointer) {
            Some(spot) => (spot.file.clone(), spot.position()),
            None => {
                (self.file.name.clone(), self.provenance.locate(pointer).map(|span| self.lines.position(span.start)))
            }
        }
    }

    /// For a built object, where the value is written that a finding with these texts is about.
    pub(crate) fn cause(&self, pointer: &str, message: &str, help: &str) -> Option<Spot> {
        const LARGEST_PART: usize = 100;
        let whole = self.provenance.spot(pointer)?.given(help);
        // A finding about a requirement, say, names the wrong one of its values. Another file may have set that.
        let names = |text: &str, value: &str| text.split([' ', ',', '"']).any(|word| word == value);
        let is_wrong = |item: &Node| {
            item.parent().is_list() && item.written().is_some_and(|value| names(message, value) && !names(help, value))
        };
        let part = Some(self.object.root.follow(pointer)).filter(|part| part.value_count() <= LARGEST_PART);
        let item = part.and_then(|part| part.descendants().skip(1).find(is_wrong));
        let own = item.and_then(|item| self.provenance.spot(&item.pointer())).map(|spot| spot.given(help));
        Some(own.filter(|own| own.file != whole.file && own.file != self.file.name).unwrap_or(whole))
    }

    /// A text of the object, or what stands for it if a Terraform plan marks it as sensitive.
    pub(crate) fn shown<'t>(&self, text: &'t str) -> &'t str {
        self.provenance.planned().map_or(text, |planned| planned.sensitive.shown(text))
    }

    /// At the object's first line.
    pub(crate) fn diagnostic(&self, message: impl ToString) -> Diagnostic {
        let (file, position) = self.location("");
        Diagnostic { file, position, message: message.to_string() }
    }

    /// The text of a field, if the file has a placeholder there that `--var` settled.
    pub(crate) fn settled_text(&self, pointer: &str) -> Option<&str> {
        let field = self.object.root.follow(pointer);
        let (text, span) = field.text().ok()?.zip(self.provenance.locate(pointer))?;
        placeholders::is_in(field.key(), self.file.text.get(span.start..span.end)?).then_some(text)
    }
}

/// How much a run has read.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Counts {
    pub(crate) files: usize,
    /// The objects of any kind.
    pub(crate) objects: usize,
    /// The documents that are no object, such as patches and templates.
    pub(crate) skipped: usize,
    /// The objects of a kind that some rule sees.
    pub(crate) judged: usize,
    /// What `--render` could not render. Without that, it counts the HelmReleases.
    pub(crate) not_rendered: usize,
    #[serde(skip)]
    pub(crate) was_rendered: bool,
    /// Whether a run without `--render` met anything that needs it.
    #[serde(skip)]
    pub(crate) needs_rendering: bool,
}

impl Counts {
    pub(crate) fn add(&mut self, more: Self) {
        self.files += more.files;
        self.objects += more.objects;
        self.skipped += more.skipped;
        self.judged += more.judged;
        self.not_rendered += more.not_rendered;
        self.was_rendered |= more.was_rendered;
        self.needs_rendering |= more.needs_rendering;
    }
}

/// What a visit gave for each object, and what else there is to say about the inputs.
pub(crate) struct Visited<T> {
    pub(crate) results: Vec<T>,
    pub(crate) errors: Vec<Diagnostic>,
    pub(crate) notices: Vec<Diagnostic>,
    /// The planned objects of which not even the kind is known, each with its address.
    pub(crate) unknown: Vec<(Diagnostic, String)>,
    pub(crate) counts: Counts,
    /// What needs `--render`, if the hint about that is still to be given.
    pub(crate) unrendered: Unrendered,
    pub(super) sightings: Sightings,
}

/// Things that were met on the way, and that are reported once and not each time.
#[derive(Default)]
pub(super) struct Sightings {
    /// Where a file first shows itself to be a template.
    pub(super) template: Option<usize>,
    /// Whether there was a list or a plan, which may rightly hold no object.
    pub(super) has_container: bool,
    /// For each topic, the first notice on it, and how many there are.
    pub(super) repeated: BTreeMap<&'static str, (Diagnostic, usize)>,
}

impl<T> Default for Visited<T> {
    fn default() -> Self {
        Self {
            results: Vec::new(),
            errors: Vec::new(),
            notices: Vec::new(),
            unknown: Vec::new(),
            counts: Counts::default(),
            unrendered: Unrendered::default(),
            sightings: Sightings::default(),
        }
    }
}

impl<T> Visited<T> {
    pub(crate) fn then(mut self, next: Self) -> Self {
        self.results.extend(next.results);
        self.errors.extend(next.errors);
        self.notices.extend(next.notices);
        self.unknown.extend(next.unknown);
        self.counts.add(next.counts);
        self.sightings.template = self.sightings.template.or(next.sightings.template);
        self.sightings.has_container |= next.sightings.has_container;
        self.unrendered.add(next.unrendered);
        for (message, (first, count)) in next.sightings.repeated {
            self.sightings.repeated.entry(message).or_insert((first, 0)).1 += count;
        }
        self
    }

    pub(crate) fn map<U>(mut self, convert: impl FnMut(T) -> U) -> Visited<U> {
        let results = std::mem::take(&mut self.results).into_iter().map(convert).collect();
        self.with_results(results)
    }

    pub(crate) fn with_results<U>(self, results: Vec<U>) -> Visited<U> {
        let Self { results: _, errors, notices, unknown, counts, unrendered, sightings } = self;
        Visited { results, errors, notices, unknown, counts, unrendered, sightings }
    }

    pub(super) fn skipped() -> Self {
        Self { counts: Counts { skipped: 1, ..Counts::default() }, ..Self::default() }
    }

    pub(super) fn template(offset: usize) -> Self {
        Self { sightings: Sightings { template: Some(offset), ..Sightings::default() }, ..Self::default() }
    }

    pub(super) fn having_met(mut self, unrendered: Option<Unrendered>) -> Self {
        self.unrendered.add(unrendered.unwrap_or_default());
        self
    }

    pub(super) fn in_container(mut self) -> Self {
        self.sightings.has_container = true;
        self
    }
}
