"""Holds JSON reports to the published schema."""

import json

import jsonschema
from harness import ROOT, report


def closed(schema):
    """The published schema allows keys of later releases. This release may write none of those."""
    if "properties" in schema and schema.get("type") in ("object", ["object", "null"]):
        return {"additionalProperties": False, **schema}
    return schema


SCHEMA = json.loads((ROOT / "docs" / "report.schema.json").read_text(), object_hook=closed)
jsonschema.Draft202012Validator.check_schema(SCHEMA)
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)


def checked_report(directory):
    result = report(directory)
    VALIDATOR.validate(result)
    return result
