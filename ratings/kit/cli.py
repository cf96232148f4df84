"""The kit's command line."""

from __future__ import annotations

import argparse
import os
import re
import resource
import shlex
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from clustervet.intake.hostlists import typed_hosts
from ratings.kit import collect, running
from ratings.kit.options import Expected, KitError, Options
from ratings.kit.profiles import PROFILES
from ratings.kit.report import Screen
from ratings.kit.shell import StoppedError, stopping
from ratings.kit.survey import SCHEDULERS

_ACTIONS = {
    "plan": "show what the kit finds, will run and will skip, and for how long",
    "run": "run the tests and write the archive; run it again to resume",
}


def main(version: str, expected: dict[str, Any]) -> int:
    options = _parse(Options(expected=Expected(**expected), version=version))
    for number in (signal.SIGINT, signal.SIGTERM):
        # A collection leaves nothing on the nodes, so it may end at once.
        at_once = options.action == "collect"
        signal.signal(number, signal.SIG_DFL if at_once else lambda *_: stopping.set())
    # A dropped login does not stop the run. Ignoring the signal would pass that on to its tools.
    signal.signal(signal.SIGHUP, lambda *_: None)
    with suppress(ValueError):
        # Each node under test takes three.
        most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    screen = Screen()
    try:
        if options.action == "collect":
            collect.collect(argparse.Namespace(**vars(options)))
        else:
            (running.plan if options.action == "plan" else running.run)(options, screen)
    except StoppedError:
        screen.say("Stopped. Give the same command to go on from here.")
        return 130
    except KitError as error:
        print(error, file=sys.stderr)
        return 2
    except OSError as error:
        cause = ": ".join(filter(None, (error.filename, error.strerror or str(error))))
        print(f"The kit cannot go on ({cause}). Mend that, and run it again.", file=sys.stderr)
        return 2
    return 0


def build_parser(options: Options) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python3 kit.pyz",
        description="Tests the GPU nodes that you rent, and writes one archive for ClusterVet.",
    )
    parser.add_argument("--version", action="version", version=options.version)
    actions = parser.add_subparsers(dest="action", required=True)
    for name, purpose in _ACTIONS.items():
        action = actions.add_parser(
            name, help=purpose, description=purpose, argument_default=argparse.SUPPRESS
        )
        _add_flags(action, options.expected)
    purpose = "send a contract what Prometheus and the scheduler recorded; run it from cron"
    collect.add_flags(actions.add_parser("collect", help=purpose, description=purpose))
    return parser


def _parse(options: Options) -> Options:
    parser = build_parser(options)
    options.profile = options.expected.profile
    parser.parse_args(namespace=options)
    if options.scheduler != "local":
        options.nodes = options.nodes or typed_hosts(options.expected.node_names or "")
    if options.scheduler != "kubernetes":
        # A login's profile sets these, and a command that SSH starts never reads it.
        tuning = (f"{k}={v}" for k, v in os.environ.items() if k.startswith(("NCCL_", "FI_")))
        options.env = [*tuning, *options.env]
    if options.scheduler == "local" and options.nodes:
        parser.error("--scheduler local tests this machine alone, so it takes no --nodes")
    if bool(options.drill) != options.provider_agreed or (
        options.drill_command and not options.drill
    ):
        parser.error("a fault drill needs both --drill NODE and --provider-agreed")
    return options


def _add_flags(parser: argparse.ArgumentParser, expected: Expected) -> None:
    add = parser.add_argument
    add("--scheduler", choices=list(SCHEDULERS), help="by default, the one that it finds")
    add("--profile", choices=list(PROFILES), help=f"by default, {expected.profile}")
    add(
        "--storage",
        action="append",
        type=_storage,
        metavar="[TIER=]DIR",
        help="a folder on the nodes; give one for each storage tier",
    )
    add("--out", type=Path, metavar="FILE", help="by default, trial.tar.gz")
    add(
        "--nodes",
        type=_nodes,
        metavar="LIST",
        help="as in 'gpu-[01-08]', or a file that lists them",
    )

    add = parser.add_argument_group("tools").add_argument
    add("--image", help="a container image that holds the tools")
    add(
        "--tools",
        action="append",
        type=os.path.abspath,
        metavar="DIR",
        help="another folder of tools on the nodes",
    )
    add("--env", action="append", type=_setting, metavar="NAME=VALUE", help="for every tool")
    add("--python", metavar="PATH", help="the nodes' Python that has PyTorch")
    add("--model", metavar="DIR", help="a model on the nodes' storage, for vLLM to serve")

    add = parser.add_argument_group("steps, by the names that `plan` shows").add_argument
    add("--only", action="extend", type=_names, metavar="STEPS", help="run no others")
    add("--skip", action="extend", type=_names, metavar="STEPS", help="leave these out")
    add("--limit", action="append", type=_limit, metavar="STEP=SECONDS", help="another time limit")
    add("--burn-minutes", type=_minutes, metavar="N", help="a burn-in earns nothing below 480")

    add = parser.add_argument_group("schedulers").add_argument
    add("--ssh", type=_command, metavar="COMMAND", help="as in 'ssh -l ubuntu -i KEY'")
    add("--partition", help="Slurm's; by default, the one with most GPUs")
    add("--mpi", metavar="PLUGIN", help="for srun; by default pmix, or else pmi2")
    add("--namespace", help="for the kit's pods")
    add("--claim", metavar="PVC", help="the volume to mount at --storage")
    add("--pod-patch", type=Path, metavar="FILE", help="JSON to merge into each pod")

    add = parser.add_argument_group("with the provider's consent").add_argument
    add("--privileged", action="store_true", help="allow privileged pods")
    add("--online", action="store_true", help="let cmax reach the internet")
    add("--drill", metavar="NODE", help="inject a fault on this node, and time the response")
    add("--provider-agreed", action="store_true", help="you state that it agreed to the drill")
    add(
        "--drill-command", metavar="COMMAND", help="the fault; by default, Xid 79 in the kernel log"
    )


def _storage(text: str) -> tuple[str, str]:
    named = re.fullmatch(r"([\w -]{1,40})=(.+)", text)
    name, folder = named.groups() if named else ("", text)
    # Links are left alone, since they may lead elsewhere on the nodes.
    return name, os.path.abspath(os.path.expanduser(folder))  # noqa: PTH100, PTH111


def _nodes(text: str) -> tuple[str, ...]:
    try:
        if os.path.isfile(text):  # noqa: PTH113
            text = re.sub(r"#.*|\bslots=\d+", "", Path(text).read_text("utf-8-sig"))
        return typed_hosts(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _setting(text: str) -> str:
    if re.match(r"[A-Za-z_]\w*=", text, re.ASCII):
        return text
    raise argparse.ArgumentTypeError("should be a name and its value, as in NCCL_IB_HCA=mlx5")


def _command(text: str) -> str:
    if shlex.split(text):
        return text
    raise ValueError


def _names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _limit(text: str) -> tuple[str, int]:
    if found := re.fullmatch(r"([\w-]+)=([1-9]\d{0,5})", text):
        return found[1], int(found[2])
    raise argparse.ArgumentTypeError("should be a step and its seconds, as in gpu-diag=7200")


def _minutes(text: str) -> float:
    if re.fullmatch(r"\d{1,4}(\.\d+)?", text):
        return float(text)
    raise argparse.ArgumentTypeError("should be a number of minutes, below 10,000")
