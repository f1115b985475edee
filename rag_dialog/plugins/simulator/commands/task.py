"""Run a rule agent or a saved policy against the user, in acts."""

from argparse import ArgumentParser, Namespace

from rag_dialog.plugins.simulator.commands import shared


def add_arguments(parser: ArgumentParser) -> None:
    names = "rule (default), inform, request-all, random, echo, or a policy's file"
    parser.add_argument("--agent", default="rule", help=names)
    shared.add_domain(parser, episodes=2000)
    shared.add_user(parser)


def run(options: Namespace) -> int:
    from rag_dialog.plugins.simulator.task import simulate_task

    settings = shared.user_settings(options) | shared.given(options, "episodes", "seed")
    summary = simulate_task(shared.open_domain(options), options.agent, **settings)
    return shared.finish(summary, options)
