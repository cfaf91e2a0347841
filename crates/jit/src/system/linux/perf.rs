//! Lists functions in the file where `perf report` looks for the names of generated code.

use crate::error::Fault;
use lindworm_code::{Code, SymbolKind};
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;

/// `addresses` has the address of each symbol that the module defines.
pub fn append_to_perf_map(
    code: &Code,
    addresses: impl Iterator<Item = Option<usize>>,
) -> Result<(), Fault> {
    append(code, addresses).map_err(Fault::PerfMap)
}

fn append(code: &Code, addresses: impl Iterator<Item = Option<usize>>) -> io::Result<()> {
    let mut lines = Vec::new();
    for (symbol, address) in code.symbols().iter().zip(addresses) {
        if let (SymbolKind::Function, Some(address)) = (symbol.kind, address) {
            write!(lines, "{address:x} {:x} ", symbol.size)?;
            let name = code.name(symbol.name).iter();
            lines.extend(name.map(|&byte| if byte.is_ascii_control() { b'?' } else { byte }));
            lines.push(b'\n');
        }
    }
    // One appending write keeps the lines of different threads apart.
    let mut options = OpenOptions::new();
    options
        .append(true)
        .create(true)
        .mode(0o600)
        .custom_flags(libc::O_NOFOLLOW);
    let mut file = options.open(format!("/tmp/perf-{}.map", std::process::id()))?;
    file.write_all(&lines)
}
