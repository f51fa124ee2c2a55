//! Who may reach an object's hosts.

use crate::checks::{Check, Subject};
use crate::document::Read;
use crate::kinds::View;
use crate::model::{Area, Basis, CheckId, Dimension, Scope, Violations, Wording};
use crate::settings::{Field, Form, NamedAddresses, Setting};
use crate::values::text::{hex, listing, quoted};
use crate::values::{Addresses, OpenPorts, Ports};
use crate::views::{Admitted, Openness};

pub(super) const SETTING: Setting =
    Setting::new("allowedSourceCIDRs", Form::ONE_OR_MORE, "The only client addresses that an object may admit.");
pub(super) static ID: CheckId =
    CheckId::new("ingress/source-not-allowed", &[Dimension::Cidrs]).also_named_by(Dimension::Hosts).growing_as_one();

pub(super) struct AllowedSources(NamedAddresses);

impl AllowedSources {
    pub(super) fn read(block: Field) -> Option<Self> {
        Some(Self(NamedAddresses::read([block.get(&SETTING)?])))
    }

    /// `listed` are the addresses that the object admits.
    /// `site_count` is how many sites the object has, so that the message can name those which exceptions have left.
    fn wording(&self, scope: &Scope, listed: &Addresses, openness: &Openness, site_count: usize) -> Wording {
        let (reason, remedy) = match openness {
            Openness::Listed => (String::new(), "list only".to_owned()),
            Openness::NoList { list_key } => (" (it has no source list)".to_owned(), format!("set {list_key} to")),
            Openness::Voided { list_key, .. } => (
                " (this annotation lets clients past the source list)".to_owned(),
                format!("remove it, and set {list_key} to"),
            ),
            Openness::UnknownController(class) => (
                format!(" (the class {} has no source list that fleetgate can read)", quoted(class)),
                "use an nginx or ALB class, and list only".to_owned(),
            ),
            Openness::Unlimited { reason, remedy, .. } => (format!(" ({reason})"), (*remedy).to_owned()),
        };
        let addresses = scope.addresses();
        let (mut admitted, mut verdict) = (addresses.to_string(), "not allowed".to_owned());
        if addresses.union(&self.0.all) == Addresses::all() {
            admitted = "everyone".to_owned();
        } else {
            // The blocks of the list that hold more than is allowed, and not the pieces that are left of them.
            let wide: Addresses = listed.blocks().filter(|block| addresses.overlaps(&(*block).into())).collect();
            if let Some(allowed) = self.0.met_by(&wide).filter(|_| wide.contains(&addresses)) {
                let rest = NamedAddresses::if_few(&addresses).map(|rest| format!(" by {rest}")).unwrap_or_default();
                (admitted, verdict) = (wide.to_string(), format!("wider than {allowed}{rest}"));
            }
        }
        if let Some(sites) =
            scope.areas.first().and_then(|area| area.sites.as_ref()).filter(|left| left.len() < site_count)
        {
            let hosts = sites.iter().map(|site| site.host.as_ref().map_or("every host", |host| host.written()));
            admitted = format!("{admitted} to {}", listing(hosts));
        }
        Wording::new(
            format!("admits {admitted}, which is {verdict}{reason}"),
            format!("{remedy} addresses within: {}", self.0),
        )
    }
}

impl Check for AllowedSources {
    fn id(&self) -> &CheckId {
        &ID
    }

    /// It also limits parents, where the rule has no list of those.
    fn effective_in(&self) -> Option<&'static [View]> {
        Some(&[View::Sources, View::Parents])
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        if self.0.all == Addresses::all() {
            return Ok(());
        }
        out.each(subject.exposure.sources()?, |out, admitted| {
            let Admitted { node, addresses: listed, ports, openness, entrances } = admitted?;
            let mut areas = Vec::new();
            if let Some(guessed) = guessed_ports(&openness, &ports) {
                areas.push(Area::to(Addresses::all().without(&self.0.all), guessed));
            }
            let addresses = listed.without(&self.0.all);
            if !addresses.is_empty() {
                areas.push(Area::to(addresses, ports));
            }
            if areas.is_empty() {
                return Ok(());
            }
            let sites = super::sites(&subject.exposure, entrances.as_ref());
            let (site_count, sites) = (sites.len(), Some(sites));
            areas.iter_mut().for_each(|area| area.sites.clone_from(&sites));
            let (basis, void_list) = match openness {
                Openness::Listed => (Basis::Stated, None),
                Openness::NoList { .. } => (Basis::Omitted, None),
                Openness::UnknownController(class) => (Basis::Text(class.to_owned()), None),
                Openness::Unlimited { .. } => (Basis::Text(node.key().to_owned()), None),
                Openness::Voided { list, .. } => (Basis::Voided, list.is_written().then_some(list)),
            };
            let violation =
                out.add(node, Scope::over(areas), move |scope| self.wording(scope, &listed, &openness, site_count));
            violation.because(basis).related = void_list.map(|list| (list, "this list has no effect"));
            Ok(())
        })
    }
}

/// The ports on which everyone may be admitted, though that is only a guess from some setting or class.
/// A stored guess covers only the same one, so an update cannot trade a harmless snippet for an open list.
fn guessed_ports(openness: &Openness, ports: &Ports) -> Option<OpenPorts> {
    let guesses: Vec<_> = match openness {
        Openness::Listed | Openness::NoList { .. } => return None,
        Openness::Unlimited { port_names, .. } if port_names.is_empty() => return None,
        Openness::Unlimited { port_names, .. } => port_names.iter().map(|name| format!("port {name}")).collect(),
        Openness::UnknownController(class) => vec![format!("class {class}")],
        Openness::Voided { settings, .. } => {
            settings.iter().map(|setting| format!("{} {}", setting.key(), hex(&setting.fingerprint()))).collect()
        }
    };
    Some(guesses.iter().map(|guess| (Some(guess.as_str()), ports.clone())).collect())
}
