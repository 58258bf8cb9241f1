use std::{thread, time::Duration};

fn main() {
    // A program does not know its compiler's version, so the test passes it in.
    let version = std::env::args().nth(1).unwrap();
    println!("rust {} {}", version, thread::available_parallelism().unwrap());
    thread::sleep(Duration::from_secs(3600));
}
