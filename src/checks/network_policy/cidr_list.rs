//! A policy's list of addresses, some of which count only on certain ports.

use std::collections::BTreeMap;

use crate::model::{Area, Cut};
use crate::settings::{Field, Form, NamedAddresses, Setting};
use crate::values::text::listing;
use crate::values::{Addresses, Ports};

const CIDRS: Setting = Setting::new("cidrs", Form::ONE_OR_MORE, "Addresses.").required();
const PORTS: Setting = Setting::new("ports", Form::ONE_OR_MORE, "The only ports that this entry is about.");
pub(super) const FORM: Form =
    Form::Either(&[Form::ListOf(&Form::Either(&[Form::Scalar, Form::Fields(&[CIDRS, PORTS])])), Form::Scalar]);

pub(super) struct CidrList {
    pub(super) on_any_port: NamedAddresses,
    pub(super) on_some_ports: Vec<(NamedAddresses, Ports)>,
}

impl CidrList {
    pub(super) fn read(list: Field) -> Self {
        let mut by_ports = BTreeMap::<Ports, Vec<_>>::new();
        for entry in list.items() {
            let ports = entry.get(&PORTS).map_or_else(Ports::all, Field::ports);
            by_ports.entry(ports).or_default().push(entry.get(&CIDRS).unwrap_or(entry));
        }
        let on_any_port = NamedAddresses::read(by_ports.remove(&Ports::all()).unwrap_or_default());
        let on_some_ports = by_ports.into_iter().map(|(ports, fields)| (NamedAddresses::read(fields), ports)).collect();
        Self { on_any_port, on_some_ports }
    }

    /// The ports on which it has every one of these addresses.
    pub(super) fn ports_with(&self, addresses: &Addresses) -> Ports {
        let unlisted = Area::to(addresses.without(&self.on_any_port.all), Ports::of_any_protocol());
        let mut areas = Vec::from_iter((!unlisted.is_empty()).then_some(unlisted));
        for (cidrs, ports) in &self.on_some_ports {
            Area::subtract(&mut areas, &Cut::new(None, Some(&cidrs.all), Some(ports)));
        }
        let lacking = areas.iter().flat_map(|area| &area.ports).flat_map(|ports| ports.possible.iter());
        Ports::of_any_protocol().without(&lacking.collect())
    }

    /// The names of its networks that share an address with these.
    pub(super) fn networks_met_by<'s>(&'s self, addresses: &'s Addresses) -> impl Iterator<Item = &'s str> {
        let all = std::iter::once(&self.on_any_port).chain(self.on_some_ports.iter().map(|(cidrs, _)| cidrs));
        all.flat_map(|cidrs| cidrs.networks_met_by(addresses))
    }

    /// Semicolons part the entries that have ports, since their own lists have commas.
    pub(super) fn shown(&self) -> String {
        let limited = self.on_some_ports.iter().map(|(cidrs, ports)| {
            if cidrs.all == Addresses::all() {
                format!("every address on {ports}")
            } else {
                format!("{cidrs} on {ports}")
            }
        });
        let unlimited = (!self.on_any_port.words().is_empty()).then(|| self.on_any_port.to_string());
        let mut parts = Vec::from_iter(unlimited.into_iter().chain(limited).take(9));
        if parts.len() > 8 {
            parts[8] = "and more".to_owned();
        }
        if parts.is_empty() { listing(parts) } else { parts.join("; ") }
    }
}
