//! A rule: a selector, a mode and checks.

use std::sync::Arc;

use super::seen_kinds;
use super::selector::{self, Selector};
use crate::checks::{BLOCKS, Block, Check, EXPRESSION, Reliance, VARIABLES, Write, covers};
use crate::kinds::{Kind, Object, View};
use crate::model::{CheckId, MALFORMED, Outcome, Purpose, Repair};
use crate::settings::{Field, Form, Setting};
use crate::values::text::{on_one_line, quoted};
use crate::views::{Direction, Exposure, Families};

pub(super) const NAME: Setting =
    Setting::new("name", Form::Scalar, "A unique name, shown in every finding.").required();
const DESCRIPTION: Setting =
    Setting::new("description", Form::Scalar, "Why the rule exists. Denials and reports show it.");
const LINK: Setting =
    Setting::new("link", Form::Scalar, "A URL that says more, or whom to ask. It is shown with the description.");
const MODE: Setting = Setting::new(
    "mode",
    Form::VariableChoice(&["deny", "warn", "audit"]),
    "`deny` (default) refuses; `warn` admits and tells the client; `audit` admits, records and never repairs.",
);
const MUTATE: Setting = Setting::new(
    "mutate",
    Form::VariableChoice(&["none", "add", "overwrite"]),
    "`none` (default); `add` supplies what is missing; `overwrite` also replaces and removes.",
);
const EXISTING: Setting = Setting::new(
    "existing",
    Form::VariableChoice(&["warn", "deny"]),
    "What an update gets for a violation that the stored object already had: `warn` (default) or `deny`.",
);
pub(super) const MATCH: Setting = Setting::new("match", selector::FORM, "The objects that it applies to.");
pub(super) const EXCLUDE: Setting = Setting::new("exclude", selector::FORM, "Objects that it leaves alone.");

const OWN: [Setting; 9] = [NAME, DESCRIPTION, LINK, MODE, MUTATE, EXISTING, MATCH, EXCLUDE, VARIABLES];
const SETTINGS: [Setting; OWN.len() + BLOCKS.len()] = {
    let mut all = [NAME; OWN.len() + BLOCKS.len()];
    let mut at = 0;
    while at < all.len() {
        all[at] = if at < OWN.len() { OWN[at] } else { BLOCKS[at - OWN.len()].setting };
        at += 1;
    }
    all
};
pub(super) const FORM: Form = Form::Fields(&SETTINGS);

/// What a rule does with a violation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Deny,
    Warn,
    Audit,
}

impl Mode {
    pub(crate) fn outcome(self) -> Outcome {
        match self {
            Self::Deny => Outcome::Deny,
            Self::Warn => Outcome::Warn,
            Self::Audit => Outcome::Audit,
        }
    }
}

/// Which repairs a rule may make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mutate {
    None,
    Add,
    Overwrite,
}

/// A rule applies its checks to the objects that it selects.
pub(crate) struct Rule {
    pub(crate) name: Arc<str>,
    pub(crate) purpose: Option<Arc<Purpose>>,
    pub(crate) mode: Mode,
    pub(crate) mutate: Mutate,
    pub(crate) denies_existing: bool,
    pub(crate) selector: Selector,
    pub(crate) exclude: Option<Selector>,
    pub(crate) kinds: Vec<Kind<'static>>,
    /// The kinds that it names, or else those that it sees with no `covers`. Only these meet a block that judges any kind.
    own_kinds: Vec<Kind<'static>>,
    pub(super) blocks: Vec<ReadBlock>,
    /// Whether some setting holds `${namespace.labels.KEY}`.
    pub(super) uses_namespace_labels: bool,
}

/// A block of a rule, with the checks that its settings turn on.
pub(super) type ReadBlock = (&'static Block, Vec<Box<dyn Check>>);

impl Rule {
    pub(super) fn read(entry: Field) -> Self {
        let (rule, uses_namespace_labels) = entry.resolver.noting_labels(|| Self::read_settings(entry));
        Self { uses_namespace_labels, ..rule }
    }

    fn read_settings(entry: Field) -> Self {
        let choice = |setting| entry.choice(setting).unwrap_or_default();
        let mode = match &*choice(&MODE) {
            "warn" => Mode::Warn,
            "audit" => Mode::Audit,
            _ => Mode::Deny,
        };
        let mutate = match &*choice(&MUTATE) {
            "add" if mode != Mode::Audit => Mutate::Add,
            "overwrite" if mode != Mode::Audit => Mutate::Overwrite,
            _ => Mutate::None,
        };
        let (selector, is_sound) =
            entry.resolver.without_new_mistakes(|| entry.get(&MATCH).map(Selector::read).unwrap_or_default());
        if let Some(empty) = entry.get(&EXCLUDE).filter(|exclude| exclude.node.children().is_empty()) {
            empty.mistake("an empty `exclude` excludes every object", "say what to exclude, or remove it");
        }
        let blocks = read_blocks(entry);
        if let Some(idle) = entry.get(&VARIABLES).filter(|_| !entry.node.get("expressions").is_written()) {
            idle.mistake(
                "`variables` are for a rule's expressions, and it has none",
                "for ${NAME}, use the top-level `vars`",
            );
        }
        let seen_under = |covers| seen_kinds::kinds(&selector, &blocks, covers);
        let kinds = seen_under(covers(entry.resolver));
        let own_kinds = if selector.kinds.is_some() { kinds.clone() } else { seen_under(Families::default()) };
        let rule = Self {
            name: entry.get(&NAME).map(Field::literal).unwrap_or_default().into(),
            purpose: read_purpose(entry).map(Arc::new),
            mode,
            mutate,
            denies_existing: choice(&EXISTING) == "deny",
            selector,
            exclude: entry.get(&EXCLUDE).map(Selector::read),
            kinds,
            own_kinds,
            blocks,
            uses_namespace_labels: false,
        };
        if is_sound {
            seen_kinds::verify(&rule, entry);
        }
        rule
    }

    /// The checks that can judge the object.
    pub(crate) fn checks_for<'r>(
        &'r self,
        object: &Object,
        exposure: &Exposure,
    ) -> impl Iterator<Item = &'r dyn Check> {
        let (is_own, is_covered) =
            (object.is_primary() || self.own_kinds.contains(&object.kind), exposure.is_covered());
        let is_inside_itself = object.is_inside_itself();
        let is_offered = move |view| {
            (is_inside_itself && view == View::Traffic)
                || (is_own && object.offers(view))
                || (is_covered && object.offers_when_covered(view))
        };
        let of_blocks = self.blocks.iter().filter(move |(block, _)| block.view.map_or(is_own, is_offered));
        of_blocks
            .flat_map(|(_, checks)| checks)
            .map(Box::as_ref)
            .filter(move |check| check.view().is_none_or(is_offered))
    }

    pub(crate) fn checks(&self) -> impl Iterator<Item = &dyn Check> {
        self.blocks.iter().flat_map(|(_, checks)| checks).map(Box::as_ref)
    }

    pub(crate) fn requires_isolation(&self) -> bool {
        self.checks().any(|check| check.binds(Write::Isolation))
    }

    /// Whether its limits on addresses in a direction need an isolation that it does not ask for.
    pub(crate) fn relies_on_isolation(&self, direction: Direction) -> bool {
        let has = |reliance| self.checks().any(|check| check.isolation() == Some((direction, reliance)));
        has(Reliance::Assumes) && !has(Reliance::Requires)
    }

    /// The ids that its findings can have.
    pub(super) fn reported_ids(&self) -> impl Iterator<Item = &CheckId> {
        self.checks().flat_map(|check| [Some(check.id()), check.second_id()]).flatten().chain([&MALFORMED])
    }

    /// Every id that its blocks have, whether or not their settings turn it on.
    pub(super) fn check_ids(&self) -> impl Iterator<Item = &str> {
        let of_blocks = self.blocks.iter().flat_map(|(block, _)| block.ids).copied().filter(|id| **id != EXPRESSION);
        of_blocks.chain(self.reported_ids()).map(|id| &**id)
    }

    pub(crate) fn may_make(&self, repair: &Repair) -> bool {
        self.mutate == Mutate::Overwrite || (self.mutate == Mutate::Add && !repair.overwrites)
    }
}

fn read_purpose(entry: Field) -> Option<Purpose> {
    let description = entry.get(&DESCRIPTION).map(|text| on_one_line(&text.literal())).filter(|text| !text.is_empty());
    let link = entry.get(&LINK).and_then(Field::link);
    (description.is_some() || link.is_some()).then_some(Purpose { description, link })
}

fn read_blocks(entry: Field) -> Vec<ReadBlock> {
    let read = |block: &'static Block| {
        let field = entry.get(&block.setting)?;
        let (checks, is_sound) = entry.resolver.without_new_mistakes(|| (block.read)(field));
        if checks.is_empty() && is_sound {
            field.mistake(format!("`{}` checks nothing", block.setting.key), "give it a setting, or remove it");
        }
        Some((block, checks))
    };
    let blocks: Vec<_> = BLOCKS.into_iter().filter_map(read).collect();
    if blocks.is_empty() {
        let name = entry.get(&NAME).map(Field::literal).unwrap_or_default();
        let keys: Vec<_> = BLOCKS.iter().map(|block| block.setting.key).collect();
        entry.mistake(format!("the rule {} checks nothing", quoted(&name)), format!("add one of: {}", keys.join(", ")));
    }
    blocks
}
