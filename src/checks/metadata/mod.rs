//! The `annotations` and `labels` blocks.

mod forbidden;
mod required;

use super::{Block, Check, turned_on};
use crate::document::{Node, pointer};
use crate::kinds::acts_on_annotation;
use crate::model::{CheckId, Dimension, Impact, Scope};
use crate::settings::{Field, Form, Setting};

const FORM: Form = Form::Fields(&[required::SETTING, forbidden::SETTING]);

pub(super) const ANNOTATIONS: Block = Block {
    setting: Setting::new("annotations", FORM, "These checks judge the `metadata.annotations` of any kind."),
    view: None,
    ids: &[&ANNOTATION.missing, &ANNOTATION.wrong, &ANNOTATION.forbidden],
    read: |block| read(block, &ANNOTATION),
};

pub(super) const LABELS: Block = Block {
    setting: Setting::new("labels", FORM, "These checks judge the `metadata.labels` of any kind."),
    view: None,
    ids: &[&LABEL.missing, &LABEL.wrong, &LABEL.forbidden],
    read: |block| read(block, &LABEL),
};

/// One of the two maps in `metadata`, with the ids of its checks.
struct Section {
    key: &'static str,
    noun: &'static str,
    holds_labels: bool,
    missing: CheckId,
    wrong: CheckId,
    forbidden: CheckId,
}

static ANNOTATION: Section = Section {
    key: "annotations",
    noun: "annotation",
    holds_labels: false,
    missing: CheckId::new("annotation/missing", &[Dimension::Strings]),
    wrong: CheckId::new("annotation/value-not-allowed", &[Dimension::Strings]),
    forbidden: CheckId::new("annotation/forbidden", &[Dimension::Strings]),
};

static LABEL: Section = Section {
    key: "labels",
    noun: "label",
    holds_labels: true,
    missing: CheckId::new("label/missing", &[Dimension::Strings]),
    wrong: CheckId::new("label/value-not-allowed", &[Dimension::Strings]),
    forbidden: CheckId::new("label/forbidden", &[Dimension::Strings]),
};

impl Section {
    fn pointer(&self, key: &str) -> String {
        pointer::join(&format!("/metadata/{}", self.key), key)
    }

    fn impact(&self, key: &str) -> Impact {
        if !self.holds_labels && acts_on_annotation(key) { Impact::Live } else { Impact::Harmless }
    }
}

/// An update may keep an entry that breaks a rule, but not change its value.
fn scope_of(key: &str, entry: Node) -> Scope {
    Scope { text: vec![entry.fingerprint()], ..Scope::key(key) }
}

fn read(block: Field, section: &'static Section) -> Vec<Box<dyn Check>> {
    turned_on![required::RequiredEntries::read(block, section), forbidden::ForbiddenKeys::read(block, section)]
}
