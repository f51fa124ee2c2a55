//! Namespaces in which some pod has no policy, and so reaches everything.

use super::Side;
use crate::checks::{Check, Reliance, Subject, Write};
use crate::document::Read;
use crate::kinds::{Kind, View};
use crate::model::{CheckId, Dimension, FactKind, Scope, Violations, Wording};
use crate::settings::{Field, Form, Setting};
use crate::values::text::quoted;
use crate::views::Direction;

pub(super) const SETTING: Setting = Setting::new(
    "requireIsolation",
    Form::Flag,
    "Each namespace of the rule needs a policy that selects all its pods and denies by default.",
);
pub(crate) static ID: CheckId = CheckId::new("networkpolicy/not-isolated", &[Dimension::Strings]);

pub(super) struct RequireIsolation(Direction);

impl RequireIsolation {
    pub(super) fn read(block: Field, side: &Side) -> Option<Self> {
        block.is_on(&SETTING).then_some(Self(side.direction))
    }

    fn wording(&self, namespace: &str, was_isolated: bool) -> Wording {
        let (direction, namespace) = (self.0.name(), quoted(namespace));
        let (policy_type, effect) = match self.0 {
            Direction::Egress => ("Egress", "reaches every address"),
            Direction::Ingress => ("Ingress", "takes every connection"),
        };
        let policy = format!("a NetworkPolicy with `spec: {{podSelector: {{}}, policyTypes: [{policy_type}]}}`");
        if was_isolated {
            let message = format!(
                "the namespace {namespace} loses its last {direction} isolation, and a pod with no policy {effect}"
            );
            Wording::new(
                message,
                format!("keep that policy as it was, or first give the namespace another, such as {policy}"),
            )
        } else {
            let message =
                format!("the namespace {namespace} has no {direction} isolation, and a pod with no policy {effect}");
            Wording::new(message, format!("give the namespace {policy}, beside policies for what its pods need"))
        }
    }
}

impl Check for RequireIsolation {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn isolation(&self) -> Option<(Direction, Reliance)> {
        Some((self.0, Reliance::Requires))
    }

    fn effective_in(&self) -> Option<&'static [View]> {
        Some(&[View::Isolation])
    }

    /// A webhook keeps none of these facts. It lists them when a policy is about to go.
    fn needs(&self) -> Option<(FactKind, Vec<Kind<'static>>)> {
        Some((FactKind::Isolation, Vec::new()))
    }

    fn binds(&self, write: Write) -> bool {
        write == Write::Isolation
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        let (Some(isolation), namespace) = (subject.isolation, subject.object) else { return Ok(()) };
        let is_isolated = isolation.now.isolate(namespace, self.0);
        if matches!(is_isolated, Ok(true)) {
            return Ok(());
        }
        let was_isolated = subject.stored.map_or(Ok(false), |_| isolation.before.isolate(namespace, self.0));
        if isolation.is_of_losses && matches!(was_isolated, Ok(false)) {
            return Ok(());
        }
        // A loss is reported on the policy that goes, and a pointer into the Namespace would mean nothing there.
        let field = if isolation.is_of_losses { namespace.root } else { namespace.name_field() };
        let scope = Scope::key(self.0.name());
        if let Err(gap) = is_isolated {
            let doubt = format!("the namespace needs {} isolation", self.0.name());
            out.add_undecided(field, scope, gap.explaining(&doubt));
            return Ok(());
        }
        let (name, was_isolated) =
            (namespace.shown_namespace().unwrap_or(namespace.shown_name()), matches!(was_isolated, Ok(true)));
        out.add(field, scope, move |_| self.wording(name, was_isolated));
        Ok(())
    }
}
