//! Seeded property tests.

mod arithmetic;
mod budget;
mod exactness;
mod growth;
mod host_patterns;
mod json;
mod layouts;
mod objects;
mod oracle;
mod reach;
mod traefik;
mod verdicts;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
