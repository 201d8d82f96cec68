"""The `mrf-course` command. It imports what a command needs only when it runs, so that `--help` is quick."""

import argparse
import gc
import os
import sys
from pathlib import Path
from typing import Any

_SWITCHES = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(
    ("0", "false", "no", "off"), False
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="mrf-course", description="A live course on Markov random fields.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    serve = commands.add_parser(
        "serve",
        help="serve the course",
        epilog="MRF_INSTRUCTOR_SECRET replaces the secret that the database keeps.",
    )

    def option(flag: str, variable: str, default: str | None, about: str, **more: Any) -> None:
        serve.add_argument(
            flag, default=os.environ.get(variable) or default, help=f"{about} [${variable}]", **more
        )

    switch = {"nargs": "?", "const": True, "type": _switch, "metavar": "yes|no"}
    option("--port", "PORT", "5006", "default: 5006", type=_port)
    option("--address", "MRF_ADDRESS", "", "the address to listen on; default: all")
    option("--lessons", "MRF_LESSONS", None, "serve your own folder of lessons", type=_folder, metavar="DIR")
    option(
        "--database",
        "MRF_DATABASE",
        "~/.mrf-course/rooms.sqlite",
        "an SQLite file or a PostgreSQL URL, for rooms; default: ~/.mrf-course/rooms.sqlite",
        metavar="URL",
    )
    option("--prefix", "MRF_PREFIX", "", "serve under a path such as /mrf", metavar="PATH")
    option("--public-url", "MRF_PUBLIC_URL", "", "the address that students open", metavar="URL")
    option("--behind-proxy", "MRF_BEHIND_PROXY", "no", "trust a proxy's X-Forwarded-For", **switch)
    option("--no-rooms", "MRF_NO_ROOMS", "no", "no rooms and no database", **switch)
    option("--labs", "MRF_LABS", "server", "where the labs run", type=_host, metavar="server|browser")
    serve.set_defaults(run=_serve)

    build = commands.add_parser(
        "build", help="write the course as a static site, whose labs run in the browser"
    )
    build.add_argument("folder", type=Path, metavar="DIR", help="its other files are left alone")
    build.add_argument("--lessons", type=_folder, metavar="DIR", help="build your own folder of lessons")
    build.add_argument(
        "--public-url",
        default="",
        metavar="URL",
        help="where the site will be, for the preview of a shared link",
    )
    build.set_defaults(run=_build)

    check = commands.add_parser("check", help="validate lessons")
    check.add_argument("folder", nargs="?", type=_folder, metavar="DIR", help="default: the course's own")
    check.set_defaults(run=_check)

    assignment = commands.add_parser("assignment", help="list the programming assignments, or start one")
    assignment.add_argument("name", nargs="?", metavar="NAME")
    assignment.add_argument("folder", nargs="?", type=Path, metavar="DIR", help="default: NAME")
    assignment.set_defaults(run=_assignment)

    grade = commands.add_parser(
        "grade",
        help="mark an assignment, and write Gradescope's results.json",
        epilog="The work runs in a child process, with your rights. This is no sandbox.",
    )
    grade.add_argument("path", type=Path, metavar="DIR", help="or the file of a downloaded exercise")
    grade.add_argument("--assignment", metavar="NAME", help="default: the one that DIR was started as")
    grade.add_argument("--seed", type=int, default=0, help="of the cases; default: 0")
    grade.add_argument("--seconds", type=float, default=20, help="the time limit of each part; default: 20")
    grade.set_defaults(run=_grade)

    options = parser.parse_args()
    from mrf_core import Refusal

    try:
        sys.exit(options.run(options) or 0)
    except (Refusal, OSError) as error:
        sys.exit(f"mrf-course: {error}")


def _folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return Path(text).resolve()


def _port(text: str) -> int:
    if not (text.strip().isdecimal() and int(text) < 2**16):
        raise argparse.ArgumentTypeError(f"{text} is not a number from 0 to 65535")
    return int(text)


def _host(text: str) -> str:
    if text.strip().lower() not in ("server", "browser"):
        raise argparse.ArgumentTypeError(f"{text} is neither server nor browser")
    return text.strip().lower()


def _switch(text: str) -> bool:
    if text.strip().lower() not in _SWITCHES:
        raise argparse.ArgumentTypeError(f"{text} is neither yes nor no")
    return _SWITCHES[text.strip().lower()]


def _serve(options: argparse.Namespace) -> None:
    from .classroom.startup import start

    gc.disable()  # imports make many objects, and almost no garbage
    try:
        server = start(options)
    finally:
        gc.freeze()
        gc.enable()
    server.run_until_shutdown()


def _build(options: argparse.Namespace) -> None:
    from .hosts.browser.build import build

    if options.lessons:
        os.environ["MRF_LESSONS"] = str(options.lessons)
    build(options.folder, options.public_url)


def _assignment(options: argparse.Namespace) -> None:
    from .questions.coding.assignments import listing, write_starter

    print(write_starter(options.name, options.folder or Path(options.name)) if options.name else listing())


def _grade(options: argparse.Namespace) -> int:
    from .questions.coding.assignments import grade

    return 0 if grade(options.path, options.assignment, options.seed, options.seconds) else 1


def _check(options: argparse.Namespace) -> int:
    from .content import report_check

    return report_check(options.folder)
