"""Validates every event of the samples against OpenLineage's JSON Schemas, facet by facet.

Usage: check_schemas.py SPEC, where SPEC is the spec/ folder of the OpenLineage repository.
"""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from common import lines, sample_inputs, unplan
from jsonschema import Draft202012Validator
from referencing import Registry, Resource


def facets(event: Any) -> Iterator[tuple[str, Any]]:
    for holder in [event["run"], event["job"], *event["inputs"], *event["outputs"]]:
        yield from holder.get("facets", {}).items()


def main(spec: Path) -> None:
    schemas = [json.loads(path.read_text()) for path in [spec / "OpenLineage.json", *spec.glob("facets/*.json")]]
    registry = Registry().with_resources((schema["$id"], Resource.from_contents(schema)) for schema in schemas)
    keys = {schema["$id"]: set(schema.get("properties", [])) for schema in schemas}

    @cache
    def validator(url: str) -> Any:
        return Draft202012Validator(
            {"$ref": url}, registry=registry, format_checker=Draft202012Validator.FORMAT_CHECKER
        )

    counts: Counter[str] = Counter()
    for inputs in sample_inputs():
        for event in lines(unplan("lineage", *inputs, "--format", "openlineage", some_may_fail=True)):
            validator(event["schemaURL"]).validate(event)
            counts["events"] += 1
            for key, facet in facets(event):
                validator(facet["_schemaURL"]).validate(facet)
                if not key.startswith("unplan_") and key not in keys[facet["_schemaURL"].split("#")[0]]:
                    raise SystemExit(f"{key} is not the key of {facet['_schemaURL']}")
                counts[key] += 1
    print("valid:", ", ".join(f"{count} {name}" for name, count in counts.items()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
