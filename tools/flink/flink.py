"""Class paths for the Flink versions that the tools run, resolved from Maven Central."""

import os
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
BUILD = ROOT / "target" / "flink"

# The connectors are released apart from Flink, each for one line of it.
VERSIONS = {
    "1.17": {"flink": "1.17.2", "kafka": "3.1.0-1.17", "jdbc": "3.1.2-1.17", "jdbc.artifact": "flink-connector-jdbc"},
    "1.20": {"flink": "1.20.3", "kafka": "3.4.0-1.20", "jdbc": "3.3.0-1.20", "jdbc.artifact": "flink-connector-jdbc"},
    "2.3": {"flink": "2.3.0", "kafka": "4.0.1-2.0", "jdbc": "4.0.0-2.0", "jdbc.artifact": "flink-connector-jdbc-mysql"},
}

# Flink reflects into these, which Java 17 forbids by default.
OPENED_PACKAGES = ("java.lang", "java.util", "java.util.concurrent.atomic", "java.time", "java.net", "java.io")


def java(version: str) -> list[str]:
    """Compile this folder against a Flink version, and return the command that runs its classes."""
    build = BUILD / version
    build.mkdir(parents=True, exist_ok=True)
    jars = build / "classpath.txt"
    if not jars.exists():
        properties = [f"-D{name}={value}" for name, value in VERSIONS[version].items()]
        goal = ["dependency:build-classpath", f"-Dmdep.outputFile={jars}"]
        subprocess.run(["mvn", "-q", "-B", "-f", str(HERE / "pom.xml"), *goal, *properties], check=True)
    classpath = os.pathsep.join([str(build), jars.read_text(encoding="utf-8").strip()])
    # `path` and `classfile` warn about the manifests and annotations in Flink's own jars.
    lint = ["-Xlint:all,-path,-classfile", "-Werror", "-proc:none"]
    files = [str(source) for source in HERE.glob("*.java")]
    subprocess.run(["javac", *lint, "-cp", classpath, "-d", str(build), *files], check=True)
    opens = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED_PACKAGES]
    return ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8", *opens, "-cp", classpath]
