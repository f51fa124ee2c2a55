//! The gateways that a route may attach to. A route has no class and no clients of its own, but takes its parents'.

use std::cell::LazyCell;
use std::fmt;

use super::{class, source};
use crate::checks::{Check, Subject, covers};
use crate::document::Read;
use crate::kinds::View;
use crate::model::{Area, CheckId, Dimension, Name, Scope, Violations, Wording};
use crate::settings::{Field, Form, Item, List, ObjectNames, Setting};
use crate::values::text::{cut, quoted};
use crate::values::{Glob, Requirement};
use crate::views::Parent;

pub(super) const SETTING: Setting = Setting::new(
    "allowedGateways",
    Form::ONE_OR_MORE,
    "Name patterns, as `NAMESPACE/NAME` or `NAMESPACE/NAME/LISTENER`, for the parents that a route may have.",
);
pub(super) static ID: CheckId =
    CheckId::new("ingress/gateway-not-allowed", &[Dimension::Strings]).also_named_by(Dimension::Hosts).growing_as_one();

/// Each part is matched alone, so a star never spans a slash.
#[derive(Clone)]
struct GatewayPattern {
    namespace: Glob,
    name: Glob,
    /// `None` allows every listener.
    listener: Option<Glob>,
}

impl GatewayPattern {
    /// Whether it allows the parent, if that is in a namespace which it matches.
    fn has_name_of(&self, parent: &Parent) -> bool {
        let has_listener = |own: &Glob| parent.listener.is_some_and(|listener| own.matches(listener));
        self.name.matches(parent.name) && self.listener.as_ref().is_none_or(has_listener)
    }
}

impl Item for GatewayPattern {
    fn parse(text: &str) -> Result<Self, String> {
        let parts: Vec<_> = text.split('/').collect();
        let are_names = parts.iter().all(|part| !part.is_empty() && *part != "." && !part.contains([' ', ',']));
        match parts[..] {
            [namespace, name, ref listener @ ..] if are_names && listener.len() <= 1 => Ok(Self {
                namespace: Glob::new(namespace),
                name: Glob::new(name),
                listener: listener.first().map(|listener| Glob::new(listener)),
            }),
            _ => Err("write NAMESPACE/NAME or NAMESPACE/NAME/LISTENER; ${namespace} is the route's own".to_owned()),
        }
    }
}

impl fmt::Display for GatewayPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.namespace, self.name)?;
        self.listener.iter().try_for_each(|listener| write!(formatter, "/{listener}"))
    }
}

/// What stands for the namespace of an object whose file states none. No namespace has such a name.
const OWN_NAMESPACE: &str = "(own)";

/// An object's names, with that stand-in. A parent beside it then matches `${namespace}`, whichever that is.
struct InAnyNamespace<'o>(&'o dyn ObjectNames);

impl ObjectNames for InAnyNamespace<'_> {
    fn namespace(&self) -> Read<&str> {
        Ok(self.0.namespace().unwrap_or(OWN_NAMESPACE))
    }

    fn name(&self) -> Read<&str> {
        self.0.name()
    }

    fn namespace_label(&self, key: &str) -> Read<String> {
        self.0.namespace_label(key)
    }
}

/// With no list, only parents in the object's own namespace pass, since the rule's other settings judge those.
pub(super) struct AllowedGateways(Option<List<GatewayPattern>>);

impl AllowedGateways {
    pub(super) fn read(block: Field) -> Option<Self> {
        let has_routes = View::Parents.kinds(covers(block.resolver)).next().is_some();
        let Some(list) = block.get(&SETTING) else {
            let limits_parents = block.get(&class::SETTING).or(block.get(&source::SETTING)).is_some();
            return (limits_parents && has_routes).then_some(Self(None));
        };
        if !has_routes {
            list.notice(
                "`allowedGateways` judges nothing, because the policy covers no kind that has parents",
                "add gatewayAPI, istio or traefik to `covers`",
            );
        }
        Some(Self(Some(list.list())))
    }

    fn allows(&self, subject: &Subject, parent: &Parent) -> Read<bool> {
        let object = subject.object;
        let Some(patterns) = &self.0 else {
            return match parent.namespace {
                None => Ok(true),
                Some(Parent::ANY) => Ok(false),
                Some(namespace) => Ok(namespace == object.namespace()?),
            };
        };
        let allows_in = |names: &dyn ObjectNames, namespace: &str| {
            patterns.any(names, |pattern| pattern.namespace.matches(namespace) && pattern.has_name_of(parent))
        };
        let names = InAnyNamespace(subject);
        match (parent.namespace, object.namespace()) {
            (Some(namespace), Ok(_)) | (None, Ok(namespace)) => allows_in(subject, namespace),
            (namespace, Err(gap)) => {
                if allows_in(&names, namespace.unwrap_or(OWN_NAMESPACE))? {
                    return Ok(true);
                }
                // The missing namespace could still decide, if it is the parent's or a part of the pattern.
                let uses_namespace = |pattern: &GatewayPattern| pattern.to_string().contains(OWN_NAMESPACE);
                let may_match = |pattern: &GatewayPattern| {
                    pattern.has_name_of(parent) && (namespace.is_none() || uses_namespace(pattern))
                };
                if patterns.any(&names, may_match)? { Err(gap) } else { Ok(false) }
            }
        }
    }

    fn wording(&self, subject: &Subject, parent: &Parent, scope: &Scope) -> Wording {
        let whole = scope.name.as_ref().and_then(Name::text).unwrap_or_default();
        let target = match (scope.listener(), parent.name) {
            (_, Parent::ANY) => "every default Gateway".to_owned(),
            (Some(listener), _) => format!("the listener {}", quoted(&listener)),
            (None, _) => format!("the {} {}", cut(parent.kind, 64), quoted(whole)),
        };
        let Some(patterns) = &self.0 else {
            return Wording::new(
                format!("attaches to {target}, which is in another namespace, and which the rule does not list"),
                "use a parent in its own namespace, or have that one listed in the rule's ingress.allowedGateways",
            );
        };
        let has_some_listener = |pattern: &GatewayPattern| {
            pattern.name.matches(parent.name) && pattern.namespace.matches(whole.split('/').next().unwrap_or_default())
        };
        let needs_listener = parent.listener.is_none() && matches!(patterns.any(subject, has_some_listener), Ok(true));
        let reason = if needs_listener { " (only some of its listeners are, and this takes them all)" } else { "" };
        Wording::new(
            format!("attaches to {target}, which is not allowed{reason}"),
            format!("attach it to one of: {}", patterns.shown(subject)),
        )
    }
}

impl Check for AllowedGateways {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn effective_in(&self) -> Option<&'static [View]> {
        Some(&[View::Parents])
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        let (object, sites) = (subject.object, LazyCell::new(|| super::sites(&subject.exposure, None)));
        out.each(subject.exposure.parents(), |out, parent| {
            let parent = parent?;
            if self.allows(subject, &parent)? {
                return Ok(());
            }
            let namespace = parent.namespace.or(object.namespace().ok()).unwrap_or(".");
            // A ListenerSet is named like a Gateway, and is still another parent.
            let (subset, ports) = (Some(parent.kind.to_owned().into()), Some(parent.ports.clone().into()));
            let listeners =
                parent.listener.map_or_else(Requirement::anything, |listener| Requirement::one_of([listener]));
            let scope = Scope {
                name: Some(Name::Parent(format!("{namespace}/{}", parent.name))),
                values: Some(Box::new(listeners)),
                ..Scope::over(vec![Area { sites: Some(sites.clone()), subset, ports, peers: None }])
            };
            out.add(parent.node, scope, move |scope| self.wording(subject, &parent, scope));
            Ok(())
        })
    }
}
