package org.apache.hadoop.hive.ql.lockmgr;

/** Lets Hive plan UPDATE, DELETE and MERGE without the metastore's transaction tables, which no jar can create. */
public final class PlanningTxnManager extends DummyTxnManager {
  @Override
  public boolean supportsAcid() {
    return true;
  }
}
