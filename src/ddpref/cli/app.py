"""The commands, by name."""

from collections.abc import Callable

from cyclopts import App, CycloptsError, Parameter

from ddpref import __version__
from ddpref.cli.commands import evaluate, folders, learn, score, select, show, split, studio

app = App(
    name="ddpref",
    help="Pick sets as a person would: state or learn a preference, then select.\n\n"
    "For example: ddpref select library.csv --like playlist.csv -k 10",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=(), json_list=False, json_dict=False, show_default=False),
    result_action="return_value",
    print_error=False,
    exit_on_error=False,
    suppress_keyboard_interrupt=False,
)
paper = App(name="paper", help="Rerun the paper's experiments.")
paper.command(evaluate.blocks)
paper.command(evaluate.playlists)

_COMMANDS: tuple[Callable[..., None], ...] = (
    select.select,
    split.split,
    learn.learn,
    show.show,
    score.score,
    evaluate.evaluate,
    evaluate.compare,
    studio.studio,
    folders.features,
    folders.classes,
)
for place, command in enumerate(_COMMANDS):
    app.command(command, sort_key=place)
app.command(paper)


def usage_error(error: CycloptsError) -> str:
    error.verbose = False
    command = " ".join(["ddpref", *(error.command_chain or ())])
    return f"{' '.join(str(error).split())} See '{command} --help'."
