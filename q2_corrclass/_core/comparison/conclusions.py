"""What a comparison of correlation structures found, in words."""

from ..._text import count, p_value, some
from ..findings import Finding, Verdict, blank_classes
from ..study import Study
from .compare import LEVEL, Comparisons, Pair
from .scores import LEAST_FEATURES

NAMED = 3  # pairs of groups in one sentence


def conclusions(every: Comparisons, study: Study) -> list[Finding]:
    found = [_structure(every, study), *_feature_pairs(every), *_batch(every, study)]
    if len(every.pairs) > 1:
        found += [
            Finding(f"structure: {a} and {b}", every.verdict((a, b)), _told(every, study, (a, b)))
            for a, b in every.pairs
        ]
    return found + blank_classes(study.labels.names)


def _structure(every: Comparisons, study: Study) -> Finding:
    differing = [pair for pair in every.ranking if every.verdict(pair) == "yes"]
    tested, untested = len(every.q_values), len(every.pairs) - len(every.q_values)
    verdict: Verdict = "yes" if differing else "cannot tell" if untested else "no"
    among = f"{count(tested, 'pair')} of groups, at a false-discovery rate of {LEVEL:.0%}"
    if len(every.pairs) == 1:
        text = _told(every, study, every.pairs[0])
    elif tested == 1:
        text = f"{_told(every, study, every.ranking[0])} The other pairs cannot be tested."
    elif not tested:
        text = f"No pair of groups can be tested. {_told(every, study, every.ranking[0])}"
    else:
        text = (
            f"Correlation structure differs in {len(differing)} of {among}: {_named(differing)}."
            if differing
            else f"There is no clear difference in correlation structure in {among}."
        )
        if untested:
            text += f" {count(untested, 'other pair')} cannot be tested."
    return Finding("structure", verdict, text, "conclusion")


def _told(every: Comparisons, study: Study, pair: Pair) -> str:
    found, groups = every.results.get(pair), f"'{pair[0]}' and '{pair[1]}'"
    if found and not found.obstacle:
        size = f"p = {p_value(found.p_value)}"
        size += ", the least that these permutations can give" * found.unreached
        size += f", q = {p_value(every.q_values[pair])}" if len(every.q_values) > 1 else ""
        if every.verdict(pair) == "no":
            return (
                f"The groups {groups} show no clear difference in correlation structure ({size})."
            )
        return (
            f"The groups {groups} differ in correlation structure ({size}), beyond any difference "
            "in the features' abundance or prevalence."
        )
    if not found or found.obstacle == "features":
        why = (
            f"fewer than {LEAST_FEATURES} features are common enough, or alike enough in "
            "prevalence, in both. Lower min_prevalence, or collapse to a higher taxonomic level"
        )
    elif found.obstacle == "batches":
        why = "they have too few samples in the same batches"
    else:
        units = "batches" if found.by_batch else "subjects" if study.subjects.column else "samples"
        within = ", shuffled within batches" if study.batches and not found.by_batch else ""
        why = (
            f"with {found.units[0]} and {found.units[1]} {units}{within}, no permutation test can "
            f"reach p = {LEVEL}"
        )
    return f"This study cannot tell whether {groups} differ in correlation structure: {why}."


def _feature_pairs(every: Comparisons) -> list[Finding]:
    changed = {pair: every.results[pair].changed_pairs for pair in every.q_values}
    if not changed:
        return []
    total = sum(changed.values())
    tested = sum(len(each.pairs.p_values) for p, each in every.changes.items() if p in changed)
    text = f"{f'{total:,}' if total else 'None'} of {count(tested, 'feature pair')} changed"
    if len(changed) > 1:
        text += f", over {count(len(changed), 'pair')} of groups"
    text += f", at a false-discovery rate of {LEVEL:.0%}."
    if total and all(every.verdict(pair) == "no" for pair in changed):
        text += " A few pairs can change without moving the test of the whole structure."
    return [
        Finding(
            "feature pairs", "yes" if total else "no", text, "conclusion" if total else "detail"
        )
    ]


def _batch(every: Comparisons, study: Study) -> list[Finding]:
    if not study.batches:
        return []
    column, results = f"column '{study.batches.column}'", every.results
    confounded = [pair for pair, found in results.items() if found.obstacle == "batches"]
    nested = [pair for pair, found in results.items() if found.by_batch]
    crossed = [pair for pair in results if pair not in confounded and pair not in nested]
    texts = []

    def of(pairs: list[Pair]) -> str:
        return (
            f"In {count(len(pairs), 'pair')} of groups ({_named(pairs)}), "
            if len(every.pairs) > 1
            else ""
        )

    if confounded:
        texts.append(
            f"{of(confounded)}group and batch cannot be told apart: the groups share too little of "
            f"any batch of {column}, so whatever differs may come from the batches."
        )
    if nested:
        texts.append(
            f"{of(nested)}each group has batches of its own in {column}, so whole batches were "
            "shuffled. With few of them, group and batch cannot be told apart."
        )
    if crossed:
        left_out = max(results[pair].unshared for pair in crossed)
        texts.append(
            f"{of(crossed)}the groups were compared within the batches of {column}, so differences "
            "between batches do not count."
        )
        if left_out:
            texts.append(
                f"{'up to ' * (len(crossed) > 1)}{count(left_out, 'sample')} had to be left out, "
                "from batches that lack the other group."
            )
    text = " ".join(each[0].upper() + each[1:] for each in texts)
    doubtful = confounded or any(results[pair].obstacle for pair in nested)
    verdict: Verdict = "yes" if confounded or nested else "no"
    return [Finding("batch", verdict, text, "caveat" if doubtful else "detail")]


def _named(pairs: list[Pair]) -> str:
    more = f"; and {len(pairs) - NAMED} more" if len(pairs) > NAMED else ""
    return "; ".join(f"{some([a])} and {some([b])}" for a, b in pairs[:NAMED]) + more
