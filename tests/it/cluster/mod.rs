//! Tests against a real API server.

mod admission;
mod audit;
mod chart;
mod facts;
mod faults;
