#!/usr/bin/env python3
"""Load FOLDER/{columns,edges}.csv into Neo4j 5 from Maven Central, once, and time an impact there.

`cargo bench --bench graph -- --neo4j` writes the files and calls this. Needs Maven and Java 17.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--load-only", action="store_true")
    args = parser.parse_args()
    folder = args.folder.resolve()
    home, jars = folder / "neo4j", folder / "neo4j-classpath.txt"
    if not jars.exists():
        goal = ["dependency:build-classpath", f"-Dmdep.outputFile={jars}"]
        subprocess.run(["mvn", "-q", "-B", "-f", HERE / "pom.xml", *goal], check=True, stdout=sys.stderr)
    classes = ["-cp", os.pathsep.join([str(home), jars.read_text(encoding="utf-8").strip()])]
    java = ["java", "-Xmx3g", "-XX:+UseParallelGC", "--add-opens=java.base/java.nio=ALL-UNNAMED", *classes]
    if not (home / "loaded").exists():
        (home / "conf").mkdir(parents=True, exist_ok=True)
        (home / "conf" / "neo4j.conf").write_text("dbms.usage_report.enabled=false\n", encoding="utf-8")
        files = [f"--nodes={folder / 'columns.csv'}", f"--relationships=FEEDS={folder / 'edges.csv'}"]
        load = ["org.neo4j.cli.AdminTool", "database", "import", "full", "--id-type=actual", "--overwrite-destination"]
        environment = {**os.environ, "NEO4J_HOME": str(home), "NEO4J_CONF": str(home / "conf")}
        subprocess.run([*java, *load, *files, "--", "neo4j"], check=True, cwd=home, env=environment, stdout=sys.stderr)
        lint = ["-Xlint:all,-path,-classfile", "-Werror", "-proc:none"]
        subprocess.run(["javac", *lint, *classes, "-d", home, HERE / "Peer.java"], check=True)
        (home / "loaded").touch()
    if not args.load_only:
        subprocess.run([*java, "Peer", home], check=True)


if __name__ == "__main__":
    main()
