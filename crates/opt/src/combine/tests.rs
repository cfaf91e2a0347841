pub fn note_use(_: &str) {}
