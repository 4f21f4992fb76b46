"""`moveserver verify`: check the proof in a checkpoint of `solve`."""

import random
from dataclasses import replace
from decimal import ROUND_CEILING, Context
from pathlib import Path

import click

from moveserver.commands.long_solve import print_proof_moves, print_proof_result
from moveserver.commands.solving import print_work, solver_options
from moveserver.console import OutputFile, check_outputs
from moveserver.console.progress import show_status
from moveserver.console.watchdog import raise_on_termination
from moveserver.errors import escape_text
from moveserver.jobs import Jobs
from moveserver.proof.checkpoint import Checkpoint
from moveserver.proof.subproblems import SolverOptions
from moveserver.proof.verification import (
    choose_orientation,
    get_collision_bound,
    list_leaves,
    solve_leaves,
)


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--sample", type=click.IntRange(0), help="Solve only this many random leaves again.")
@click.option(
    "--checkpoint", type=OutputFile(), help="Record the verified leaves here, and resume from it."
)
@click.option("--no-mirror", is_flag=True, help="Solve the leaves in their own orientation.")
@solver_options
def verify(
    file: Path,
    sample: int | None,
    checkpoint: Path | None,
    no_mirror: bool,
    threads: int,
    hash_mb: int,
    jobs: Jobs,
) -> None:
    """Check the proof in FILE, a checkpoint of `solve`.

    The plain rules must show that its top tree covers every defense. Its leaves are then solved
    again, with other hash keys and on a mirrored board.

    \b
    Example:
      moveserver verify 6x6.proof --sample 100
    """
    check_outputs(file)
    proof = Checkpoint.read(file, jobs.plugins)
    chosen = leaves = list_leaves(proof)
    if sample is not None and sample < len(leaves):
        chosen = [leaves[index] for index in sorted(random.sample(range(len(leaves)), sample))]
    symmetry, unmirrored_count = choose_orientation(proof), 0
    options = SolverOptions(hash_mb, threads, symmetry=None if no_mirror else symmetry)
    with (
        raise_on_termination(),
        Checkpoint.open(
            checkpoint, replace(proof.problem, is_verification=True), jobs.plugins
        ) as log,
        show_status("Verifying") as update_status,
    ):
        resumed_node_count = log.tree.node_count
        for count, solution in enumerate(solve_leaves(chosen, proof, log, jobs, options), 1):
            unmirrored_count += solution is not None and not solution.is_transformed
            update_status(f"{count:,} of {len(chosen):,} leaves, {log.tree.node_count:,} nodes")
    click.echo(f"Position: {escape_text(proof.problem.format_root())}")
    print_proof_result(proof.tree)
    print_proof_moves(proof.tree)
    click.echo(f"Verified: the top tree, and {len(chosen):,} of its {len(leaves):,} leaves")
    if unmirrored_count:
        click.echo(f"Not mirrored: {unmirrored_count:,} leaves")
    if chosen:
        bound = get_collision_bound(log.tree, resumed_node_count, hash_mb)
        rounded = Context(prec=1, rounding=ROUND_CEILING).create_decimal(bound)
        click.echo(f"Risk of a hash collision: at most {rounded:g}")
    print_work(log.tree.node_count, log.tree.seconds)
