"""Checks unplan against real servers, which it starts on loopback and stops again.

    python tools/stores/check.py target/release/unplan [CHECK…]

check             needs on PATH, beside zstd
s3                weed (SeaweedFS)
azure             azurite-blob (npm: azurite)
hdfs              java, mvn
hdfs-kerberos     those, and MIT Kerberos with its KDC
history           spark-class (pip: pyspark)
compaction        the same
history-kerberos  that of pyspark 3.5, mvn, unzip, and MIT Kerberos with its KDC
cluster           spark-submit
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

import buckets
import hadoop
import spark_servers
from harness import Site

FUNCTIONS = [buckets.s3, buckets.azure, hadoop.hdfs, hadoop.hdfs_kerberos]
FUNCTIONS += [spark_servers.history, spark_servers.compaction, spark_servers.history_kerberos, spark_servers.cluster]
CHECKS = {function.__name__.replace("_", "-"): function for function in FUNCTIONS}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("checks", nargs="*", metavar="CHECK", help="default: all")
    options = parser.parse_args()
    for unknown in set(options.checks) - set(CHECKS):
        parser.error(f"there is no check called {unknown}")
    for name in options.checks or CHECKS:
        with tempfile.TemporaryDirectory(prefix="unplan-") as folder:
            CHECKS[name](Site(options.binary.resolve(), Path(folder)))


if __name__ == "__main__":
    main()
