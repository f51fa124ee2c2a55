fn main() -> std::process::ExitCode {
    fleetgate::run()
}
