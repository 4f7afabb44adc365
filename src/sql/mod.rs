//! SQL text to the operator tree, and DDL to the catalog.

use crate::Error;
use crate::catalog::Catalog;

/// Applies the DDL in `text` to `catalog`, and returns a warning for each statement that could not be read.
pub fn read_ddl(_text: &str, _catalog: &mut Catalog) -> Vec<Error> {
    vec![Error::new("DDL is not supported yet")]
}
