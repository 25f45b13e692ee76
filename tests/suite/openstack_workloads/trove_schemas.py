"""Prints, for each [schema, body] in a JSON file, what Trove's own schema says against the body."""

import json
import sys
from pathlib import Path
from typing import Any

from jsonschema import Draft4Validator
from trove.common import apischema


def complaint(schema_path: str, body: Any) -> str | None:
    name, *keys = schema_path.split(".")
    schema = getattr(apischema, name)
    for key in keys:
        schema = schema[key]
    errors = Draft4Validator(schema).iter_errors(body)
    return "; ".join(error.message for error in errors) or None


requests = json.loads(Path(sys.argv[1]).read_text())
print(json.dumps([complaint(schema, body) for schema, body in requests]))
