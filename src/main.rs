/// Faster than glibc's on the many small values of a repair, and it holds less after a burst of large reviews.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // By default freed memory stays for a second, so the stages of one costly review would add up past the promise.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, 0);
    fleetgate::run()
}
