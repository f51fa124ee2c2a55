#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| fleetgate::fuzzing::calico(input));
