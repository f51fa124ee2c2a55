//! The search for costs that grow faster than their input.
//!
//! For each kind in the table of kinds, every pair of its seeds' dimensions is grown together, in a creation and in two
//! sorts of update. The test compares counted steps and allocated bytes at two small sizes. The benchmark sends the
//! same objects to a server at full size.

mod seed;

use std::fmt;
use std::io::Write;

use rayon::prelude::*;
use serde_json::{Value, json};

use self::seed::{Grower, Version};
use crate::budget::Allowance;
use crate::document::Document;
use crate::kinds::{KINDS, Kind, View};
use crate::policy::Policy;
use crate::views::Families;
use crate::webhook::decide_counting;

const POLICY: &str = include_str!("../../../fuzz/policy.yaml");
const SMALL_BYTES: usize = 3 << 10;
/// How many times larger the second size is. A quadratic cost for each byte grows as much.
const SCALE: usize = 5;
/// How much the cost for each byte may grow between the two, which leaves room for sorting and for lists that double.
const TOLERANCE: f64 = 1.5;
/// How many times smaller than life the model is in which memory is compared with the budget's count.
const MODEL_SCALE: usize = 128;
/// What the promise of 128 MiB leaves beside the budget, the body and the server's own memory.
const SPARE_BYTES: usize = 24 << 20;

#[derive(Clone, Copy, Debug)]
enum Operation {
    Create,
    /// An update of one label.
    Relabel,
    /// An update of all that the seed marks.
    Narrow,
}

/// One seed, with two of its dimensions.
struct Shape {
    kind: Kind<'static>,
    seed: Value,
    pair: [String; 2],
    operation: Operation,
}

impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:?} {}: {} with {}", self.operation, self.kind, self.pair[0], self.pair[1])
    }
}

/// These kinds have the readers of others that have seeds.
const SHARING_A_READER: [&str; 9] = [
    "CiliumClusterwideNetworkPolicy.cilium.io",
    "NetworkPolicy.crd.projectcalico.org",
    "GlobalNetworkPolicy.crd.projectcalico.org",
    "GlobalNetworkSet.projectcalico.org",
    "NetworkSet.crd.projectcalico.org",
    "GlobalNetworkSet.crd.projectcalico.org",
    "AdminNetworkPolicy.policy.networking.k8s.io",
    "BaselineAdminNetworkPolicy.policy.networking.k8s.io",
    "ClusterNetworkPolicy.networking.k8s.aws",
];

fn seeds(kind: &Kind) -> Vec<Value> {
    if SHARING_A_READER.contains(&&*kind.to_full()) {
        return Vec::new();
    }
    let is_judged =
        POLICY.contains(&kind.to_full()) || kind.is_primary() || kind.offers_under(Families::all(), View::Traffic);
    assert!(is_judged, "a kind with views needs a rule in fuzz/policy.yaml, and {kind} has none");
    let path = format!("{}/tests/data/growth/{}.yaml", env!("CARGO_MANIFEST_DIR"), kind.to_full());
    let text = std::fs::read_to_string(&path).unwrap_or_else(|_| panic!("a kind with views needs seeds in {path}"));
    let mut seeds: Vec<Value> = serde_saphyr::from_str(&text).unwrap();
    let common = json!({"apiVersion": format!("{}/v1", kind.group), "kind": kind.name, "metadata": {"name": "a", "labels": {"v": "1^2"}}});
    seeds.iter_mut().for_each(|seed| json_patch::merge(seed, &common));
    seeds
}

fn shapes() -> Vec<Shape> {
    let mut all = Vec::new();
    for kind in KINDS.iter().filter(|known| !known.views.is_empty() || known.family.is_some()).map(|known| known.kind())
    {
        for seed in seeds(&kind) {
            let dimensions = Grower::grow(&seed, &[], Version::New).dimensions;
            for (at, first) in dimensions.iter().enumerate() {
                for second in &dimensions[at + 1..] {
                    all.extend([Operation::Create, Operation::Relabel, Operation::Narrow].map(|operation| Shape {
                        kind: kind.clone(),
                        seed: seed.clone(),
                        pair: [first.clone(), second.clone()],
                        operation,
                    }));
                }
            }
        }
    }
    all
}

/// Each pair with one operation, which `FLEETGATE_GROWTH_SEED` picks. With `all`, it has every one.
fn chosen_shapes() -> Vec<Shape> {
    let seed = std::env::var("FLEETGATE_GROWTH_SEED").map_or(Some(0), |seed| seed.parse::<usize>().ok());
    let is_chosen = |at: usize| seed.is_none_or(|seed| (at / 3 + seed) % 3 == at % 3);
    shapes().into_iter().enumerate().filter(|(at, _)| is_chosen(*at)).map(|(_, shape)| shape).collect()
}

impl Shape {
    fn object(&self, counts: [usize; 2], version: Version) -> String {
        Grower::grow(&self.seed, &[(&self.pair[0], counts[0]), (&self.pair[1], counts[1])], version).json
    }

    /// The counts that add about this many bytes. Numbered items get longer, so the estimate is corrected once.
    fn counts_for(&self, bytes: usize) -> [usize; 2] {
        let [base, grown] =
            [[1, 1], self.estimated_counts(bytes)].map(|counts| self.object(counts, Version::New).len());
        self.estimated_counts(bytes * bytes / (grown - base).max(bytes).max(1))
    }

    /// Where one dimension is inside the other, the product of the counts adds the bytes.
    fn estimated_counts(&self, bytes: usize) -> [usize; 2] {
        let [base, first, second, both] =
            [[1, 1], [2, 1], [1, 2], [2, 2]].map(|counts| self.object(counts, Version::New).len());
        match both + base - first - second {
            0 => [first, second].map(|size| 1 + bytes / 2 / (size - base)),
            inner => {
                let (outer_unit, is_first_outer) = (first.max(second) - base, first > second);
                let outer = 1 + (bytes / outer_unit).isqrt();
                let counts = [outer, 1 + bytes / outer / inner];
                if is_first_outer { counts } else { [counts[1], counts[0]] }
            }
        }
    }

    fn review(&self, bytes: usize) -> String {
        let counts = self.counts_for(bytes);
        let new = self.object(counts, Version::New);
        let (operation, stored) = match self.operation {
            Operation::Create => ("CREATE", "null".to_owned()),
            Operation::Relabel => ("UPDATE", new.replace(r#""v":"2""#, r#""v":"1""#)),
            Operation::Narrow => ("UPDATE", self.object(counts, Version::Stored)),
        };
        let kind = json!({"group": self.kind.group, "kind": self.kind.name});
        format!(
            r#"{{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{{"uid":"1","kind":{kind},"namespace":"a","dryRun":true,"operation":"{operation}","object":{new},"oldObject":{stored}}}}}"#
        )
    }

    /// The review's bytes, and the steps and the allocated bytes that both routes take for it.
    fn costs(&self, policy: &Policy, bytes: usize) -> [f64; 3] {
        let (review, mut steps) = (self.review(bytes), 0);
        let allocations = allocation_counter::measure(|| {
            for is_mutation in [false, true] {
                let (reply, own) =
                    decide_counting(policy.cluster(None).unwrap(), is_mutation, review.as_bytes(), Allowance::FULL)
                        .unwrap();
                assert!(!reply.contains("object/malformed"), "{self}: {reply}");
                steps += own;
            }
        });
        [review.len() as f64, steps as f64, allocations.bytes_total as f64]
    }

    /// The most memory that judging takes beyond its allowance, when the review and the allowance shrink alike.
    fn uncounted_bytes(&self, policy: &Policy) -> usize {
        // A small stored object is parsed late and is not counted. Padding makes it count, as it does at full size.
        let padded = format!(r#""oldObject":{{{}"#, " ".repeat(32 << 10));
        let review = self.review((3 << 20) / MODEL_SCALE).replace(r#""oldObject":{"#, &padded);
        let peak = |is_mutation, bytes| {
            let allowance = Allowance { bytes, ..Allowance::FULL };
            let decide = || decide_counting(policy.cluster(None).unwrap(), is_mutation, review.as_bytes(), allowance);
            allocation_counter::measure(|| drop(decide().unwrap())).bytes_max as usize
        };
        // Parsing reserves memory that it never touches, so the documents are counted and not measured.
        let documents = Document::from_json(&review).unwrap().len() as usize * Document::VALUE_BYTES;
        let allowed = Allowance::FULL.bytes / MODEL_SCALE;
        let judging = peak(false, allowed).max(peak(true, allowed)).saturating_sub(peak(false, 0));
        (documents + judging).saturating_sub(allowed)
    }

    /// Says which cost grows too fast, if one does.
    fn excess(&self, policy: &Policy) -> Option<String> {
        let [small, large] = [SMALL_BYTES, SCALE * SMALL_BYTES].map(|bytes| self.costs(policy, bytes));
        [(1, "steps"), (2, "allocated bytes")].into_iter().find_map(|(at, cost)| {
            let growth = (large[at] / large[0]) / (small[at] / small[0]);
            (growth > TOLERANCE)
                .then(|| format!("{self}: {cost} for each byte grow {growth:.1} times, to {:.0}", large[at] / large[0]))
        })
    }
}

fn load(text: &str) -> Policy {
    let policy = Policy::load("policy.yaml", text, &|_| Ok(Vec::new())).unwrap();
    // The first review pays for what a policy sets up once.
    shapes()[0].costs(&policy, 0);
    policy
}

#[test]
fn no_cost_grows_faster_than_its_input() {
    let policy = load(POLICY);
    let excesses: Vec<_> = chosen_shapes().par_iter().filter_map(|shape| shape.excess(&policy)).collect();
    assert!(excesses.is_empty(), "{}", excesses.join("\n"));
}

#[test]
fn the_budget_counts_the_memory_that_judging_takes() {
    let policy = load(POLICY);
    let excess = |shape: &Shape| {
        let bytes = shape.uncounted_bytes(&policy) * MODEL_SCALE;
        (bytes > SPARE_BYTES).then(|| format!("{shape}: {} MiB past the budget at full size", bytes >> 20))
    };
    let excesses: Vec<_> = chosen_shapes().par_iter().filter_map(excess).collect();
    assert!(excesses.is_empty(), "{}", excesses.join("\n"));
}

#[test]
fn a_quadratic_expression_is_found() {
    let expression = "object.spec.dnsNames.all(a, object.spec.dnsNames.all(b, true))";
    let rule = json!({"name": "r", "match": {"kinds": ["Certificate.cert-manager.io"]}, "expressions": [{"name": "e", "expression": expression}]});
    let policy = load(&json!({"version": 1, "rules": [rule]}).to_string());
    let shape =
        shapes().into_iter().find(|shape| shape.pair[0] == ".spec.dnsNames[]" && shape.pair[1].contains("issuerRef"));
    assert!(shape.unwrap().excess(&policy).unwrap().contains("steps for each byte grow"));
}

/// For `benches/growth.py`: a line with `shape`, its name and its review, with tabs between.
#[test]
#[ignore = "only the benchmark reads it"]
fn write_reviews_at_full_size() {
    let Ok(sizes) = std::env::var("FLEETGATE_GROWTH_BYTES") else { return };
    let sizes: Vec<usize> = sizes.split(',').map(|size| size.parse().unwrap()).collect();
    let wanted = std::env::var("FLEETGATE_GROWTH_SHAPE").unwrap_or_default();
    for shape in chosen_shapes().into_iter().filter(|shape| shape.to_string().contains(&wanted)) {
        for bytes in &sizes {
            writeln!(std::io::stdout(), "\nshape\t{shape}\t{}", shape.review(*bytes)).unwrap();
        }
    }
}
