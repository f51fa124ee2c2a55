//! The clients that a cloud's balancer admits. A file does not say which controller will take it, so all count.

use ipnet::IpNet;

use crate::budget;
use crate::document::{Gap, Node, Read};
use crate::kinds::annotations::{comma_list, is_filled};
use crate::kinds::service::scheme;
use crate::values::text::quoted;
use crate::values::{Addresses, Cidr, Ports};
use crate::views::{Admitted, Openness};

const SOURCE_RANGES: &str = "service.beta.kubernetes.io/load-balancer-source-ranges";
/// Azure adds these to the others. They limit nothing in another cloud.
const AZURE_RANGES: &str = "service.beta.kubernetes.io/azure-allowed-ip-ranges";
/// Each of these replaces the ranges, or adds sources that are defined elsewhere.
const OTHER_SOURCES: [&str; 4] = [
    "service.beta.kubernetes.io/aws-load-balancer-security-groups",
    "service.beta.kubernetes.io/aws-load-balancer-extra-security-groups",
    "service.beta.kubernetes.io/aws-load-balancer-security-group-prefix-lists",
    "service.beta.kubernetes.io/azure-allowed-service-tags",
];
/// Each of these switches off the firewall rules that hold the ranges.
const FIREWALL_OFF: [&str; 2] = [
    "service.beta.kubernetes.io/aws-load-balancer-disable-nlb-sg",
    "service.beta.kubernetes.io/azure-disable-load-balancer-nsg-rule",
];

/// Each of these chooses the balancer's own addresses.
const ADDRESSES: [&str; 8] = [
    "service.beta.kubernetes.io/aws-load-balancer-eip-allocations",
    "service.beta.kubernetes.io/azure-load-balancer-ipv4",
    "service.beta.kubernetes.io/azure-load-balancer-ipv6",
    "service.beta.kubernetes.io/azure-pip-name",
    "networking.gke.io/load-balancer-ip-addresses",
    "lbipam.cilium.io/ips",
    "metallb.io/loadBalancerIPs",
    "metallb.universe.tf/loadBalancerIPs",
];

/// What the annotations say of where the balancer is reached. An update that adds to this list opens a new address.
pub(crate) fn entrances(annotations: Node) -> Vec<String> {
    let lists = ADDRESSES.into_iter().filter_map(|key| annotations.get(key).written());
    let addresses = lists.flat_map(|list| list.split(',')).take_while(|_| !budget::is_spent());
    let mut all = scheme::signs_of_public(annotations, scheme::ANNOTATIONS);
    all.extend(addresses.inspect(|address| budget::hold(64 + address.len())).map(|address| address.trim().to_owned()));
    all
}

/// The ranges of a balancer, with the first item that cannot be read.
#[derive(Default)]
struct Ranges {
    blocks: Vec<IpNet>,
    gap: Option<Box<Gap>>,
}

impl Ranges {
    fn add(&mut self, field: Node, item: Read<&str>) {
        let block = item.and_then(|item| match Cidr::parse(item.trim()) {
            Cidr::Valid(block) => Ok(block),
            _ => Err(field.malformed(format!("{} is not a plain CIDR", quoted(item)), "write it like 192.0.2.0/24")),
        });
        match block {
            Ok(block) => self.blocks.push(block),
            Err(gap) => self.gap = self.gap.take().or(Some(gap)),
        }
    }

    fn add_annotation(&mut self, annotation: Node) -> Read<()> {
        comma_list(annotation)?.take_while(|_| !budget::is_spent()).for_each(|item| self.add(annotation, item));
        Ok(())
    }

    /// What these ranges admit beside the annotations. `list` is where they are written.
    fn admitted<'a>(
        mut self,
        list: Node<'a>,
        list_key: &'static str,
        annotations: Node<'a>,
        ports: Ports,
    ) -> Read<Vec<Read<Admitted<'a>>>> {
        if self.blocks.is_empty() && self.gap.is_none() {
            return Ok(vec![Ok(Admitted::new(list, Addresses::all(), ports, Openness::NoList { list_key }))]);
        }
        let mut added = Self::default();
        let (azure, settings) = (annotations.get(AZURE_RANGES), voiding_settings(annotations)?);
        added.add_annotation(azure)?;
        let mut all = Vec::from_iter(self.gap.take().into_iter().chain(added.gap).map(Err));
        all.push(Ok(Admitted::new(azure, added.blocks.into_iter().collect(), ports.clone(), Openness::Listed)));
        let addresses = self.blocks.into_iter().collect();
        all.push(Ok(match settings.first().copied() {
            Some(first) => Admitted::new(first, addresses, ports, Openness::Voided { settings, list, list_key }),
            None => Admitted::new(list, addresses, ports, Openness::Listed),
        }));
        Ok(all)
    }
}

/// For a Service, whose field beats the annotation.
pub(crate) fn sources<'a>(field: Node<'a>, annotations: Node<'a>, ports: Ports) -> Read<Vec<Read<Admitted<'a>>>> {
    if field.items()?.is_empty() && is_filled(annotations.get(SOURCE_RANGES)) {
        return annotated_sources(annotations, ports);
    }
    let mut ranges = Ranges::default();
    field.items()?.take_while(|_| !budget::is_spent()).for_each(|item| ranges.add(item, item.text_or_empty()));
    ranges.admitted(field, "spec.loadBalancerSourceRanges", annotations, ports)
}

/// For a balancer that has only annotations.
pub(crate) fn annotated_sources(annotations: Node<'_>, ports: Ports) -> Read<Vec<Read<Admitted<'_>>>> {
    let (mut ranges, list) = (Ranges::default(), annotations.get(SOURCE_RANGES));
    ranges.add_annotation(list)?;
    let list_key = match annotations.parent().key() {
        "metadata" => SOURCE_RANGES,
        _ => "service.beta.kubernetes.io/load-balancer-source-ranges, in spec.infrastructure.annotations,",
    };
    ranges.admitted(list, list_key, annotations, ports)
}

fn voiding_settings(annotations: Node<'_>) -> Read<Vec<Node<'_>>> {
    let mut found =
        Vec::from_iter(OTHER_SOURCES.map(|key| annotations.get(key)).into_iter().filter(|own| is_filled(*own)));
    for switch in FIREWALL_OFF.map(|key| annotations.get(key)) {
        let text = switch.text_or_empty()?;
        if ["true", "t", "1"].iter().any(|on| on.eq_ignore_ascii_case(text.trim())) {
            found.push(switch);
        }
    }
    Ok(found)
}
