"""Checking a results folder: its rows give its summary, and so does playing it again.

Nothing in the folder can run code or call a server. A user's code runs only if the caller hands it over.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from bidarena.base.errors import InputError, unknown
from bidarena.base.inputs import read_json
from bidarena.base.stored import Difference, differences
from bidarena.base.user_code.loading import code_hash
from bidarena.envs.lineup import Policy
from bidarena.envs.roles.exchanges import ROLES
from bidarena.envs.roles.hook import Hook, make_hook
from bidarena.envs.scenario import Scenario, stored_scenario
from bidarena.evaluation.evaluate import evaluate
from bidarena.evaluation.routes import routes
from bidarena.evaluation.running.run_policies import renamed
from bidarena.evaluation.skills import skills
from bidarena.evaluation.stored.hook_record import HookRecord
from bidarena.evaluation.stored.manifest import SUMMARY_FILE, Manifest, Source, read_manifest, versions
from bidarena.evaluation.suite import suite
from bidarena.evaluation.sweep import sweep
from bidarena.evaluation.tournament import tournament
from bidarena.policies.learned.network import load_network
from bidarena.policies.lookup import PolicyLike, make_policies
from bidarena.policies.older_hashes import had_hash
from bidarena.policies.scripted.catalog import NAMES, ScriptPolicy
from bidarena.scoring.scorer import Scorer, make_scorer

MAX_FAULTS = 5
_MENDED = (".low", ".high", ".verdict")  # the figures of version 1 that are now worked out another way


def verify_folder(
    path: str | Path,
    policies: PolicyLike = (),
    scorers: Sequence[Any] = (),
    workers: int = 1,
    progress: Callable[[float, float], None] | None = None,
    hooks: Sequence[Any] = (),
) -> dict[str, Any]:
    """`policies`, `scorers` and `hooks` are the user's own code that the run had in it."""
    folder = Path(path)
    manifest = read_manifest(folder)
    if not (folder / SUMMARY_FILE).exists():
        raise InputError(f"the run in {folder} did not finish: repeat its command with --resume")
    summary = read_json(folder / SUMMARY_FILE)
    if not isinstance(summary, dict):
        raise InputError(f"{folder / SUMMARY_FILE} is not a summary: restore it, or write it again with --resume")
    given = [make_scorer(scorer) for scorer in scorers]
    own_scorers = {name: _find_scorer(name, version, given) for name, version in manifest.scorers.items()}
    record = HookRecord(folder)

    def revived(field: str, value: Any) -> Any:
        """A stored value, with any name of code replaced by the code that was given, or by its record."""
        if field in ROLES and isinstance(value, str) and ":" in value:
            stored = Hook(ROLES[field], value, keeper=record)
            version = (manifest.hooks or {}).get(str(stored))
            return stored if version is None else _find_hook(stored, version, hooks)
        named = field == "scorer" and isinstance(value, str) and value in own_scorers
        return own_scorers[value].function if named else value

    scenario = stored_scenario({field: revived(field, value) for field, value in manifest.scenario.items()})
    vary = {field: [revived(field, value) for value in values] for field, values in manifest.vary.items()}
    code = make_policies(policies)

    def play(**options: Any) -> dict[str, Any]:
        by_name = {source.name: _policy(source, folder, scenario, code) for source in manifest.policies}
        return _play_again(manifest, scenario, by_name, vary, {"replaying": manifest, **options})

    again = play(workers=workers, progress=progress)
    changed = list(differences(_figures(summary), _figures(again), held_only=True))
    may_change = _MENDED if manifest.version == 1 else ()
    faults = [f"played again, {each}" for each in changed if not each.place.endswith(may_change)][:MAX_FAULTS]
    faults += [f"played again, manifest.{each}" for each in _other_request(manifest, again["manifest"])]
    faults += [f"in the manifest, {each}" for each in differences(manifest.to_dict(), summary.get("manifest"))]
    try:
        from_rows = play(rows_from=folder)
        if from_rows["digest"] != summary.get("digest"):
            faults.append(f"the stored rows have the digest {from_rows['digest']}, not the summary's")
        elif not faults:
            faults += [f"from the stored rows, {each}" for each in differences(_figures(again), _figures(from_rows))]
    except InputError as error:
        faults.append(f"in the stored rows, {error}")
    return {
        "verified": not faults,
        "kind": manifest.kind,
        "auctions": again["auctions"],
        "digest": again["digest"],
        "stored_digest": summary.get("digest"),
        "faults": faults[: 2 * MAX_FAULTS],
        "notes": _notes([each for each in changed if each.place.endswith(may_change)], manifest),
        "other_versions": {name: then for name, then in manifest.versions.items() if versions().get(name) != then},
    }


def _figures(summary: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in summary.items() if key != "manifest"}


def _other_request(stored: Manifest, again: Any) -> list[Difference]:
    """Version 1 hashed code and prompts another way. There, playing the same rows is all that vouches for them."""
    then, now = stored.request(), Manifest.parse(again).request()
    if stored.version == 1:
        for old, new in zip(then["policies"], now["policies"], strict=False):
            new["hash"] = old["hash"] if old["kind"] in ("code", "llm") else new["hash"]
        now["scorers"] = then["scorers"]
    return list(differences(then, now))


def _notes(mended: Sequence[Difference], manifest: Manifest) -> list[str]:
    notes = []
    if mended:
        notes.append(
            f"Its intervals were Student's, which are too narrow for a small or skewed sample, and {len(mended):,} of"
            f" their bounds and verdicts now differ. For example, {mended[0]}."
        )
    if "penalty_income" not in manifest.scenario:
        notes.append(
            "Its client's surplus counts fees and bonds as income, and no cost of delay or failure. It is reproduced as"
            " recorded; run the command again for the client's true side."
        )
    return notes


def _play_again(
    manifest: Manifest, scenario: Scenario, by_name: dict[str, Policy], vary: dict[str, Any], options: Any
) -> Any:
    def named(names: Sequence[str]) -> list[Policy]:
        for name in names:
            if name not in by_name:
                raise InputError(f"the manifest seats {name!r:.80}, but does not list it among its policies")
        return [by_name[name] for name in names]

    if manifest.kind == "routes":  # it stores no rows
        (policy, *_), progress = named(manifest.entrants or [""]), options.get("progress")
        return routes(None, scenario, policy, manifest.episodes, manifest.seed, progress=progress)
    groups = {name: named(members) for name, members in manifest.groups.items()}
    request = {"policies": named(manifest.entrants), "groups": groups, "episodes": manifest.episodes, **options}
    if manifest.kind == "suite":
        return suite(seed=manifest.seed, **request)
    if manifest.kind == "skills":
        request["episodes"] = manifest.episodes_of or {}
        return skills(only=list(request["episodes"]), seed=manifest.seed, **request)
    request |= {"scenario": scenario, "seed": manifest.seed, "stream": manifest.stream}
    if manifest.kind == "tournament":
        return tournament(**request)
    if manifest.kind == "evaluation":
        return evaluate(against=named(manifest.against), baselines=named(manifest.baselines), **request)
    return sweep(vary, against=named(manifest.against), **request)


def _policy(source: Source, folder: Path, scenario: Scenario, code: Sequence[Policy]) -> Policy:
    if source.kind == "script":
        if source.script not in (known := list(NAMES)):
            raise unknown("script in the manifest", source.script, known)
        return ScriptPolicy(str(source.script), source.parameters, source.name)
    if source.kind == "network":
        return load_network(source.network_file(folder), source.name)
    if source.kind == "llm":
        from bidarena.policies.llm.policy import from_record

        return renamed(from_record(source.name, folder), source.name)
    same_hash = [policy for policy in code if had_hash(policy, scenario, source.hash)]
    same_name = [policy for policy in code if policy.name == source.name]
    if not same_hash + same_name:
        raise _not_given(f"policy {source.name}", "--policy FILE.py:NAME")
    return renamed((same_name + same_hash)[0], source.name)


def _find_scorer(name: str, version: str, given: Sequence[Scorer]) -> Scorer:
    """One with another hash will do, and shows as a difference in the manifest."""
    namesakes = [scorer for scorer in given if scorer.name == name]
    if not namesakes:
        raise _not_given(f"scorer {name}", f"--scorer FILE.py:{name}")
    return min(namesakes, key=lambda scorer: scorer.version != version)


def _find_hook(stored: Hook, version: str, given: Sequence[Any]) -> Hook:
    """As for a scorer."""
    made = (make_hook(stored.role, each) for each in given)
    namesakes = [hook for hook in made if isinstance(hook, Hook) and hook.name == stored.name]
    if not namesakes:
        raise _not_given(stored, "--hook FILE.py:NAME")
    return min(namesakes, key=lambda hook: code_hash(hook.function) != version)


def _not_given(code: object, option: str) -> InputError:
    return InputError(
        f"{code} is a user's code, which a folder cannot ask to run: if you trust that file, name it with {option}"
    )
