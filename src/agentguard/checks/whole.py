"""Runs the deferred lint and the whole suite, and sorts out old and flaky failures."""

from __future__ import annotations

from agentguard.checks.blame import narrowed, old_findings
from agentguard.checks.detect import lint_jobs, suite_jobs
from agentguard.checks.feedback import unverified

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentguard.checks.earlier import Earlier
    from agentguard.checks.job import Job, Result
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
        result = run_with_retry(runner, job, known)
        # Without a snapshot, nothing says that a test failed before the agent came.
        if result.findings and (earlier.tree or not job.is_test):
            result.set_aside(old_findings(runner, result, earlier if job.is_test else own) or set())
        results.append(result)
    return results


def run_with_retry(runner: Runner, job: Job, known: Result | None = None) -> Result:
    """Failing tests get one retry, unless they are `known` to have failed on this tree before."""
    first = runner.run(job)
    failing = _failing(first)
    if not (job.is_test and failing) or (known and failing <= _failing(known)):
        return first
    few = narrowed(first)
    if few is not job and failing <= _failing(runner.run(few)):
        return first
    # A test that passes alone may fail after another, so only the same command shows it flaky.
    if runner.seconds_left() < first.seconds:
        return first
    second = runner.run(job)
    if second.outcome not in ("passed", "failed"):
        return first
    if not any(finding.is_raw for finding in second.findings):
        still = _failing(second)
        second.flaky = [finding for finding in first.findings if finding.identity not in still]
    return second


def _failing(result: Result) -> set[str]:
    return {finding.identity for finding in result.findings}


def gaps(results: list[Result], need_tests: bool = True) -> list[str]:
    """Why these results, though nothing failed, are not green."""
    if need_tests and all(result.outcome == "empty" for result in results if result.job.is_test):
        return [*unverified(results), "no tests were found. Name their command in [stop] run"]
    return unverified(results)
