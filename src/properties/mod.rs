//! Seeded property tests.

mod arithmetic;
mod layouts;
mod objects;
mod verdicts;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
