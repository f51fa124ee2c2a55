//! The `annotations` and `labels` blocks, which work alike.

mod forbidden;
mod required;

use super::{Block, Check};
use crate::document::pointer;
use crate::model::Impact;
use crate::settings::{Field, Form, Setting};

const FORM: Form = Form::Fields(&[required::SETTING, forbidden::SETTING]);

pub(super) const ANNOTATIONS: Block = Block {
    setting: Setting::new("annotations", FORM, "Checks on `metadata.annotations`, of any kind."),
    shapes: &[],
    manuals: &[&required::ANNOTATION_MISSING, &required::ANNOTATION_VALUE, &forbidden::ANNOTATION],
    read: |block| read(block, Section::Annotations),
};

pub(super) const LABELS: Block = Block {
    setting: Setting::new("labels", FORM, "Checks on `metadata.labels`, of any kind."),
    shapes: &[],
    manuals: &[&required::LABEL_MISSING, &required::LABEL_VALUE, &forbidden::LABEL],
    read: |block| read(block, Section::Labels),
};

/// Annotations that nginx, the AWS load balancer controller, cert-manager or external-dns acts on.
const LIVE_PREFIXES: &[&str] = &[
    "nginx.ingress.kubernetes.io/",
    "ingress.kubernetes.io/",
    "nginx.org/",
    "nginx.com/",
    "alb.ingress.kubernetes.io/",
    "service.beta.kubernetes.io/aws-load-balancer-",
    "cert-manager.io/",
    "acme.cert-manager.io/",
    "external-dns.alpha.kubernetes.io/",
    "external-dns.kubernetes.io/",
    "kubernetes.io/ingress.",
    "kubernetes.io/tls-acme",
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    Annotations,
    Labels,
}

impl Section {
    fn pick<T>(self, annotations: T, labels: T) -> T {
        if self == Self::Annotations { annotations } else { labels }
    }

    fn key(self) -> &'static str {
        self.pick("annotations", "labels")
    }

    fn noun(self) -> &'static str {
        self.pick("annotation", "label")
    }

    fn pointer(self, key: &str) -> String {
        pointer::join(&format!("/metadata/{}", self.key()), key)
    }

    fn impact(self, key: &str) -> Impact {
        let is_live = self == Self::Annotations && LIVE_PREFIXES.iter().any(|prefix| key.starts_with(prefix));
        if is_live { Impact::Live } else { Impact::Harmless }
    }
}

fn read(block: Field, section: Section) -> Vec<Check> {
    [required::read(block, section), forbidden::read(block, section)].into_iter().flatten().collect()
}
