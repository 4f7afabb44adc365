//! Files, folders, URLs and codecs, and the plans inside them.

pub mod console;
