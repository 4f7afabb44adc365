//! Runs out of event logs: which executions are one statement, and how it ended.
