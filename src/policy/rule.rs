//! A rule: a selector, a mode and checks.

use std::sync::Arc;

use super::selector::{self, Selector};
use crate::checks::{BLOCKS, Block, Check};
use crate::kinds::{Kind, Shape};
use crate::model::{FactKind, Outcome, Repair};
use crate::settings::{Field, Form, Setting};
use crate::values::text::{listing, quoted};

pub(super) const NAME: Setting =
    Setting::new("name", Form::Scalar, "A unique name, shown in every finding.").required();
const DESCRIPTION: Setting = Setting::new("description", Form::Scalar, "Why the rule exists. `explain` shows it.");
const MODE: Setting = Setting::new(
    "mode",
    Form::Choice(&["deny", "warn", "audit"]),
    "`deny` (default) refuses; `warn` admits and tells the client; `audit` admits, records and never repairs.",
);
const MUTATE: Setting = Setting::new(
    "mutate",
    Form::Choice(&["none", "add", "overwrite"]),
    "`none` (default); `add` supplies what is missing; `overwrite` also replaces and removes.",
);
const EXISTING: Setting = Setting::new(
    "existing",
    Form::Choice(&["warn", "deny"]),
    "What an update gets for a violation that the stored object already had: `warn` (default) or `deny`.",
);
pub(super) const MATCH: Setting = Setting::new("match", selector::FORM, "The objects that it applies to.");
pub(super) const EXCLUDE: Setting = Setting::new("exclude", selector::FORM, "Objects that it leaves alone.");

const OWN: [Setting; 7] = [NAME, DESCRIPTION, MODE, MUTATE, EXISTING, MATCH, EXCLUDE];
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mutate {
    None,
    Add,
    Overwrite,
}

pub(crate) struct Rule {
    pub(crate) name: Arc<str>,
    pub(crate) description: Option<String>,
    pub(crate) mode: Mode,
    pub(crate) mutate: Mutate,
    pub(crate) denies_existing: bool,
    pub(crate) selector: Selector,
    pub(crate) exclude: Option<Selector>,
    pub(crate) kinds: Vec<Kind<'static>>,
    blocks: Vec<(&'static Block, Vec<Check>)>,
}

impl Block {
    fn judges(&self, shape: Shape) -> bool {
        self.shapes.is_empty() || self.shapes.contains(&shape)
    }
}

impl Rule {
    pub(super) fn read(entry: Field) -> Self {
        let choice = |setting| entry.get(setting).map(Field::literal).unwrap_or_default();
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
        let mut kinds = selector.kinds.clone().unwrap_or_else(|| default_kinds(&blocks));
        kinds.retain(|kind| selector.can_match(kind));
        kinds.sort();
        kinds.dedup();
        let rule = Self {
            name: choice(&NAME).into(),
            description: entry.get(&DESCRIPTION).map(|text| text.literal().into_owned()),
            mode,
            mutate,
            denies_existing: choice(&EXISTING) == "deny",
            selector,
            exclude: entry.get(&EXCLUDE).map(Selector::read),
            kinds,
            blocks,
        };
        if is_sound {
            rule.verify_reach(entry);
        }
        rule
    }

    fn verify_reach(&self, entry: Field) {
        for (block, checks) in &self.blocks {
            let is_about_ingresses = checks.iter().any(|check| check.needs == Some(FactKind::Hosts));
            let shapes = if is_about_ingresses { &[Shape::Ingress] } else { block.shapes };
            if !self.kinds.iter().any(|kind| shapes.is_empty() || shapes.contains(&kind.shape())) {
                let help = match shapes {
                    [] => "a namespace condition never matches a cluster-scoped kind, nodeSelector only NodePools, and ingressClasses only Ingresses"
                        .to_owned(),
                    _ => format!(
                        "it judges {}; change `match`, or move the block to another rule",
                        listing(shapes.iter().map(|shape| shape.kind()))
                    ),
                };
                let message = format!("`match` selects no kind that `{}` can judge", block.setting.key);
                entry.get(&block.setting).unwrap_or(entry).mistake(message, help);
            }
        }
    }

    pub(crate) fn checks_for(&self, shape: Shape) -> impl Iterator<Item = &Check> {
        self.blocks.iter().filter(move |(block, _)| block.judges(shape)).flat_map(|(_, checks)| checks)
    }

    pub(crate) fn checks(&self) -> impl Iterator<Item = &Check> {
        self.blocks.iter().flat_map(|(_, checks)| checks)
    }

    /// Every id that its blocks have, whether or not their settings turn it on.
    pub(super) fn check_ids(&self) -> impl Iterator<Item = &str> {
        let of_blocks = self.blocks.iter().flat_map(|(block, _)| block.manuals).map(|manual| manual.id);
        of_blocks
            .filter(|id| !id.starts_with("expression/"))
            .chain(self.checks().map(|check| &*check.id))
            .chain([crate::model::MALFORMED.id])
    }

    pub(crate) fn may_make(&self, repair: &Repair) -> bool {
        self.mutate == Mutate::Overwrite || (self.mutate == Mutate::Add && !repair.overwrites)
    }
}

fn read_blocks(entry: Field) -> Vec<(&'static Block, Vec<Check>)> {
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

fn default_kinds(blocks: &[(&'static Block, Vec<Check>)]) -> Vec<Kind<'static>> {
    let own: Vec<_> = blocks.iter().filter_map(|(block, _)| block.shapes.first().copied()).collect();
    if own.is_empty() { &Shape::PRIMARY[..] } else { &own }.iter().map(|shape| shape.kind()).collect()
}
