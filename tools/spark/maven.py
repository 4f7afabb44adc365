"""Fetches connectors with Maven."""

from __future__ import annotations

import os
import subprocess
import tempfile
from pathlib import Path

DEPENDENCY = "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"
POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>unplan</groupId><artifactId>samples</artifactId><version>1</version>
<dependencies>{}</dependencies></project>"""


def classpath(artifacts: list[str]) -> list[str]:
    """The jars of each `group:name:version` and of what it needs."""
    with tempfile.TemporaryDirectory() as folder:
        dependencies = "".join(DEPENDENCY.format(*artifact.split(":")) for artifact in artifacts)
        Path(folder, "pom.xml").write_text(POM.format(dependencies))
        subprocess.run(["mvn", "-q", "dependency:build-classpath", "-Dmdep.outputFile=jars"], cwd=folder, check=True)
        return Path(folder, "jars").read_text().split(os.pathsep)
