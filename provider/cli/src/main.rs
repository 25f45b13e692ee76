fn main() -> std::process::ExitCode {
    ironbridge::run()
}
