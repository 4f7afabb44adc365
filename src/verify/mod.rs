//! One lineage against another.
