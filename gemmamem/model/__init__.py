"""The public value types. Their attributes are named as the keys of the JSON output."""
