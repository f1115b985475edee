"""Train a policy by reinforcement learning, save it, and measure it."""

from argparse import ArgumentParser, Namespace

from rag_dialog import UsageError
from rag_dialog.plugins.simulator.commands import shared


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--output", type=shared.output_file, required=True, metavar="FILE", help="for the policy")
    add("--steps", type=int, metavar="N", help="the agent's acts; 400,000 by default")
    shared.add_domain(parser, episodes=2000)
    shared.add_user(parser)


def run(options: Namespace) -> int:
    from rag_dialog.plugins.simulator.acts.outcomes import check_episodes
    from rag_dialog.plugins.simulator.rl import train_policy
    from rag_dialog.plugins.simulator.task import simulate_task

    check_episodes(options.episodes)
    if options.transcripts and options.transcripts.resolve() == options.output.resolve():
        raise UsageError("--output and --transcripts name one file.")
    domain, settings = shared.open_domain(options), shared.user_settings(options)
    length = shared.given(options, "steps", "seed")
    trained = train_policy(domain, progress=True, **length, **settings)
    trained.policy.save(options.output)
    if not options.json:
        print("   steps  turns  success")
        for point in trained.curve:
            rate, bar = point.success_rate, "█" * round(40 * point.success_rate)
            print(f"{point.steps:8}{point.mean_turns:7.1f}{rate:9.3f} {bar}")
        print()
    # Other episodes than those that the policy was chosen on.
    fresh = {"episodes": options.episodes, "seed": options.seed + 1}
    summary = simulate_task(domain, trained.policy, **fresh, **settings)
    return shared.finish(summary, options, curve=[dict(point) for point in trained.curve])
