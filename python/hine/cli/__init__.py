"""The ``hine`` command. Each module here that defines `command` is the subcommand of its name."""

import importlib
import pkgutil
from typing import Any

import click

from hine._core import __version__
from hine._utils.files import sparing_inputs
from hine._utils.text import as_plain_text
from hine.cli.console import command_line
from hine.errors import HineError
from hine.models.checkpoint import keeping_checkpoints


class _Mistake(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    """Imports a subcommand when it is needed, and shows users' mistakes with no traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        names = (found.name for found in pkgutil.iter_modules(__path__))
        return [name for name in names if self.get_command(ctx, name)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in {found.name for found in pkgutil.iter_modules(__path__)}:
            return None
        return getattr(importlib.import_module(f"{__name__}.{cmd_name}"), "command", None)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with command_line(), sparing_inputs(), keeping_checkpoints():
                return super().invoke(ctx)
        except HineError as error:
            raise _Mistake(str(error)) from error
        except click.UsageError as error:
            if (text := error.format_message()) == as_plain_text(text) or text.startswith("Usage"):
                raise
            raise click.UsageError(as_plain_text(text), error.ctx) from error
        except MemoryError as error:
            raise _Mistake(f"out of memory. {error}") from error
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="hine")
def main() -> None:
    """Embed typed graphs, and explain the result."""
