//! Set arithmetic against brute force, on small universes at the edges of each range.

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::model::{Area, Cut};
use crate::values::{Addresses, Point, Ports, Protocol, Ranges};

fn addresses() -> Vec<IpAddr> {
    let edges = |at: u32| -> [IpAddr; 4] {
        [
            Ipv4Addr::from(at).into(),
            Ipv4Addr::from(!at).into(),
            Ipv6Addr::from(u128::from(at)).into(),
            Ipv6Addr::from(!u128::from(at)).into(),
        ]
    };
    (0..16).flat_map(edges).collect()
}

fn blocks() -> impl Strategy<Value = Vec<IpNet>> {
    let block = |(address, bits): (IpAddr, u8)| {
        IpNet::new(address, IpNet::from(address).max_prefix_len() - bits).unwrap().trunc()
    };
    vec((proptest::sample::select(addresses()), 0..5u8).prop_map(block), 0..8)
}

fn members(blocks: &[IpNet]) -> BTreeSet<IpAddr> {
    addresses().into_iter().filter(|address| blocks.iter().any(|block| block.contains(address))).collect()
}

/// Each set with the points that it must hold.
fn ports() -> impl Strategy<Value = (Ports, BTreeSet<u32>)> {
    let range = (
        proptest::sample::select(&[Protocol::Tcp, Protocol::Udp][..]),
        prop_oneof![1..8u16, 65_526..65_533u16],
        0..4u16,
    );
    vec(range, 0..5).prop_map(|ranges| {
        let set = ranges
            .iter()
            .fold(Ports::default(), |all, (protocol, low, more)| all.union(&protocol.range(*low, low + more)));
        let each =
            ranges.iter().flat_map(|(protocol, low, more)| (*low..=low + more).map(|port| protocol.range(port, port)));
        (set, each.map(|port| port.iter().next().unwrap().0).collect())
    })
}

fn assert_exact<T: Point + std::fmt::Debug>([(a, in_a), (b, in_b)]: [(Ranges<T>, BTreeSet<T>); 2]) {
    let set_of = |points: BTreeSet<T>| points.into_iter().map(|point| (point, point)).collect::<Ranges<T>>();
    assert_eq!(a.union(&b), set_of(&in_a | &in_b));
    assert_eq!(a.intersection(&b), set_of(&in_a & &in_b));
    assert_eq!(a.without(&b), set_of(&in_a - &in_b));
    assert_eq!(a.contains(&b), in_a.is_superset(&in_b));
    assert!(in_a.union(&in_b).all(|point| a.holds(*point) == in_a.contains(point)));
}

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn address_sets(a in blocks(), b in blocks()) {
        let sets = [a, b].map(|blocks| (blocks.iter().copied().collect::<Addresses>(), members(&blocks)));
        assert_eq!(members(&sets[0].0.blocks().collect::<Vec<_>>()), sets[0].1);
        assert_exact(sets);
    }

    #[test]
    fn port_sets(a in ports(), b in ports()) {
        assert_exact([a, b]);
    }

    #[test]
    fn addresses_on_ports(a in blocks(), b in blocks(), on_a in ports(), on_b in ports()) {
        let mut left = vec![Area::to(a.iter().copied().collect::<Addresses>(), on_a.0)];
        Area::subtract(&mut left, &Cut::new(None, Some(&b.iter().copied().collect()), Some(&on_b.0)));
        let (in_a, in_b) = (members(&a), members(&b));
        for (address, port) in addresses().iter().flat_map(|address| on_a.1.union(&on_b.1).map(move |port| (address, port))) {
            let is_left = in_a.contains(address) && on_a.1.contains(port) && !(in_b.contains(address) && on_b.1.contains(port));
            assert_eq!(left.iter().any(|area| area.peers.as_ref().unwrap().addresses.holds(*address) && area.ports.as_ref().unwrap().possible.holds(*port)), is_left);
        }
    }
}
