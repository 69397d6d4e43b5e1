"""The `coordinator` command: the coordinator's own commands, and those that run a model in this process."""

from speechgrid_coordinator import cli, commands

COMMANDS = commands.COMMANDS | {"recognise": "speechgrid.recognise_command"}


def main() -> None:
    cli.main(COMMANDS)
