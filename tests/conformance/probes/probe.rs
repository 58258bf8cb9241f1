fn main() {
    let count = std::thread::available_parallelism().unwrap();
    println!("OBS {} available_parallelism {}", env!("RUST_VERSION"), count);
}
