//! Who may reach an object's hosts.

use crate::checks::{Check, Subject};
use crate::document::Read;
use crate::model::{Area, Basis, CheckId, Dimension, Scope, Violations, Wording};
use crate::settings::{Field, Form, Setting};
use crate::values::Addresses;
use crate::values::text::{listing, quoted};
use crate::views::{Admitted, Openness, Site};

pub(super) const SETTING: Setting =
    Setting::new("allowedSourceCIDRs", Form::ONE_OR_MORE, "The only client addresses that an Ingress may admit.");
pub(super) static ID: CheckId = CheckId::new("ingress/source-not-allowed", &[Dimension::Cidrs, Dimension::Hosts]);

pub(super) struct AllowedSources(Addresses);

impl AllowedSources {
    pub(super) fn read(block: Field) -> Option<Self> {
        Some(Self(block.get(&SETTING)?.addresses()))
    }

    /// `site_count` is how many sites the object has, so that the message can name those which exceptions have left.
    fn wording(&self, scope: &Scope, openness: Openness, list_key: &str, site_count: usize) -> Wording {
        let (reason, remedy) = match openness {
            Openness::Listed => (String::new(), "list only".to_owned()),
            Openness::NoList => (" (it has no source list)".to_owned(), format!("set {list_key} to")),
            Openness::Voided(_) => {
                (" (this annotation voids the source list)".to_owned(), format!("remove it, and set {list_key} to"))
            }
            Openness::UnknownController(class) => (
                format!(" (the class {} has no source list that can be judged)", quoted(class)),
                "use an nginx or ALB class, and list only".to_owned(),
            ),
        };
        let addresses = scope.addresses();
        let mut admitted = if addresses == Addresses::all() { "everyone".to_owned() } else { addresses.to_string() };
        if let Some(sites) =
            scope.areas.first().and_then(|area| area.sites.as_ref()).filter(|left| left.len() < site_count)
        {
            let hosts = sites.iter().map(|site| site.host.as_ref().map_or("the catch-all", |host| host.written()));
            admitted = format!("{admitted} to {}", listing(hosts));
        }
        Wording::new(
            format!("admits {admitted}, which is not allowed{reason}"),
            format!("{remedy} addresses within: {}", self.0),
        )
    }
}

impl Check for AllowedSources {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        if self.0 == Addresses::all() {
            return Ok(());
        }
        out.each(subject.exposure.sources()?, |out, admitted| {
            let Admitted { node, addresses, ports, openness, list_key } = admitted?;
            let addresses = addresses.without(&self.0);
            if addresses.is_empty() {
                return Ok(());
            }
            let mut sites = subject.exposure.sites();
            // An object that serves nothing yet still has a list, which no exception for a host is about.
            if sites.is_empty() {
                sites.push(Site::of(None));
            }
            let site_count = sites.len();
            let scope = Scope::over(vec![Area { sites: Some(sites.into()), ..Area::to(addresses, ports) }]);
            let violation = out.add(node, scope, move |scope| self.wording(scope, openness, list_key, site_count));
            violation.basis = match openness {
                Openness::Listed => Basis::Stated,
                Openness::NoList => Basis::Omitted,
                Openness::UnknownController(class) => Basis::Text(class.to_owned()),
                Openness::Voided(list) => {
                    violation.related = list.is_written().then_some((list, "this list has no effect"));
                    Basis::Voided
                }
            };
            Ok(())
        })
    }
}
