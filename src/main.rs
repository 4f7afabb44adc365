//! The `unplan` binary.

fn main() -> std::process::ExitCode {
    unplan::cli::main()
}
