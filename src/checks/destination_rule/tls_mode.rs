//! The TLS modes that a DestinationRule sets.

use super::tls_blocks;
use crate::checks::Check;
use crate::kinds::destination_rule::{self, TLS_MODES};
use crate::model::{Manual, Violation};
use crate::settings::{Field, Form, Setting};
use crate::values::text::{listing, quoted, suggestion};

pub(super) const SETTING: Setting = Setting::new(
    "allowedTLSModes",
    Form::ONE_OR_MORE,
    "Of `DISABLE`, `SIMPLE`, `MUTUAL` and `ISTIO_MUTUAL`, those that may be set.",
);

pub(super) const MANUAL: Manual = Manual {
    id: "destinationrule/tls-mode-not-allowed",
    summary: "A `tls` block has a mode outside `allowedTLSModes`.",
    detail: "The top level, its ports, each subset and each subset's ports are all judged. A block with no mode is `DISABLE`.",
    repair: "",
};

pub(super) fn read(block: Field) -> Option<Check> {
    let list = block.get(&SETTING)?;
    for (item, mode) in list.texts().filter(|(_, mode)| !TLS_MODES.contains(&mode.as_str())) {
        item.mistake(format!("{} is no TLS mode", quoted(&mode)), suggestion(&mode, TLS_MODES.iter().copied()));
    }
    let allowed = list.strings();
    Some(Check::new(&MANUAL, move |subject, out| {
        tls_blocks::judge_each(&MANUAL, subject.object, out, |tls| {
            let (field, mode) = (tls.get("mode"), destination_rule::tls_mode(tls)?);
            Ok((!allowed.iter().any(|listed| listed == mode)).then(|| {
                let reason = if field.content().is_none() { " (a tls block with no mode is DISABLE)" } else { "" };
                let message = format!("the TLS mode {mode} is not allowed{reason}");
                Violation::new(&MANUAL, field, message, format!("set the mode to one of: {}", listing(&allowed)))
                    .about(mode)
            }))
        })
    }))
}
