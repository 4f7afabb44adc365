//! Many inputs to records: in parallel, and in order.
