/// Faster than glibc's on the many small values of a repair, and it holds less after a burst of large reviews.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    fleetgate::run()
}
