//! What a process costs, and tables of ratios.

use std::io::Read;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// A process that ran to a good end.
pub struct Cost {
    /// User plus system time, over all threads.
    pub seconds: f64,
    pub peak_megabytes: f64,
    pub output: Vec<u8>,
}

pub fn run(command: &mut Command) -> Result<Cost> {
    let child = command.stdout(Stdio::piped()).spawn();
    let mut child = child.with_context(|| format!("{command:?} does not start"))?;
    let mut output = Vec::new();
    child
        .stdout
        .take()
        .expect("piped")
        .read_to_end(&mut output)?;
    let mut status = 0;
    // SAFETY: `rusage` is plain integers, and the child is ours and has not been waited for.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        ensure!(libc::wait4(child.id() as i32, &mut status, 0, &mut usage) > 0);
        usage
    };
    ensure!(status == 0, "{command:?} failed");
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    Ok(Cost {
        seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime),
        peak_megabytes: usage.ru_maxrss as f64 / 1024.0,
        output,
    })
}

/// Takes two measurements in turn, and gives the least of each.
pub fn least_of(rounds: usize, mut measure: impl FnMut(usize) -> Result<f64>) -> Result<[f64; 2]> {
    let mut least = [f64::INFINITY; 2];
    for side in (0..2).cycle().take(2 * rounds) {
        least[side] = least[side].min(measure(side)?);
    }
    Ok(least)
}

/// Prints each row's two numbers with their ratio, then the geometric mean of the ratios.
pub fn table<'a>(
    title: &str,
    rows: impl Iterator<Item = Result<(&'a str, [f64; 2])>>,
) -> Result<()> {
    println!("{title}");
    let mut logarithms = Vec::new();
    for row in rows {
        let (name, [above, below]) = row?;
        println!(
            "  {name:12} {above:10.4} / {below:10.4} = {:6.2}",
            above / below
        );
        logarithms.push((above / below).ln());
    }
    let mean = logarithms.iter().sum::<f64>() / logarithms.len() as f64;
    println!("  {:38} {:6.2}", "geometric mean", mean.exp());
    Ok(())
}
