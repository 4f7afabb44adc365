//! The store, and questions over many statements.
