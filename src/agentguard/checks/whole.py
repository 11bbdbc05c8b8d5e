"""Runs the deferred lint and the whole suite, and sorts out old and flaky failures."""

from __future__ import annotations

from agentguard.checks.blame import old_findings
from agentguard.checks.detect import lint_jobs, suite_jobs
from agentguard.checks.feedback import unverified
from agentguard.checks.flaky import retry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentguard.checks.earlier import Earlier
    from agentguard.checks.job import Result
    from agentguard.checks.run import Runner
    from agentguard.policy.load import Policy


def check_whole(runner: Runner, policy: Policy, earlier: Earlier, own: Earlier) -> list[Result]:
    """Lints only the agent's `own` changes. What has passed on this content is not run again."""
    runner.forget_bytecode(earlier.paths)
    lint = lint_jobs(runner.project, policy, own.paths, wide=True)
    results = []
    for job in [*lint, *suite_jobs(runner.project, policy, earlier.paths)]:
        known = runner.recall(job, runner.fingerprint)
        if known and not known.findings:
            results.append(known)
            continue
        result = runner.run(job)
        failing = [{f.identity for f in each.findings} for each in (result, known) if each]
        if not known or failing[0] != failing[1]:  # Else this run was the retry.
            retry(runner, result)
        # Without a snapshot, nothing says that a test failed before the agent came.
        if result.findings and (earlier.tree or not job.is_test):
            result.set_aside(old_findings(runner, result, earlier if job.is_test else own) or set())
        results.append(result)
    return results


def gaps(results: list[Result], need_tests: bool = True) -> list[str]:
    """Why these results, though nothing failed, are not green."""
    if need_tests and all(result.outcome == "empty" for result in results if result.job.is_test):
        return [*unverified(results), "no tests were found. Name their command in [stop] run"]
    return unverified(results)
