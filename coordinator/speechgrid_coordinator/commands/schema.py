"""`coordinator schema`."""

import json


def schema() -> None:
    """Print the JSON Schema of experiment files, for editors."""
    from speechgrid_coordinator.experiment_file.schema import json_schema

    print(json.dumps(json_schema(), indent=2))
