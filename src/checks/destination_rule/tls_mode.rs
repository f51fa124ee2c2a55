//! The TLS modes that a DestinationRule sets.

use std::sync::Arc;

use super::{tls_blocks, tls_check};
use crate::checks::{Check, Subject};
use crate::document::Read;
use crate::kinds::destination_rule::{self, TLS_MODES};
use crate::model::{CheckId, Violations, Wording};
use crate::settings::{Field, Form, Setting};
use crate::values::text::{listing, quoted, suggestion};

pub(super) const SETTING: Setting = Setting::new(
    "allowedTLSModes",
    Form::ONE_OR_MORE,
    "Of `DISABLE`, `SIMPLE`, `MUTUAL` and `ISTIO_MUTUAL`, those that may be set.",
);
pub(super) static ID: CheckId = tls_check("destinationrule/tls-mode-not-allowed");

pub(super) struct AllowedModes {
    modes: Vec<String>,
    domain: Arc<str>,
}

impl AllowedModes {
    pub(super) fn read(block: Field, domain: &Arc<str>) -> Option<Self> {
        let list = block.get(&SETTING)?;
        for (item, mode) in list.texts().filter(|(_, mode)| !TLS_MODES.contains(&mode.as_str())) {
            item.mistake(format!("{} is no TLS mode", quoted(&mode)), suggestion(&mode, TLS_MODES.iter().copied()));
        }
        Some(Self { modes: list.strings(), domain: domain.clone() })
    }
}

impl Check for AllowedModes {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        tls_blocks::judge_each(subject.object, &self.domain, out, |out, tls, scope_named| {
            let (field, mode) = (tls.get("mode"), destination_rule::tls_mode(tls)?);
            if !self.modes.iter().any(|listed| listed == mode) {
                out.add(field, scope_named(mode), move |_| {
                    let reason = if field.content().is_none() { " (a tls block with no mode is DISABLE)" } else { "" };
                    let help = format!("set the mode to one of: {}", listing(&self.modes));
                    Wording::new(format!("the TLS mode {mode} is not allowed{reason}"), help)
                });
            }
            Ok(())
        })
    }
}
