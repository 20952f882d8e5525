"""Upgrades the content of a file from format version 1 to 2.

Only stored names appear here, with the constants that version 1 predicted by, so that no later
change to the code can alter what an old file means.
"""

from typing import Any

import numpy as np

Node = dict[str, Any]

# Records that keep their shape: the new kind, fields that are renamed, and fields that are added.
_KEPT: dict[str, tuple[str, dict[str, str], Node]] = {
    "Settings": ("classifier-settings", {}, {"match_depth": False}),
    "Abundance": ("abundance", {}, {}),
    "Combiner": ("combiner", {}, {}),
    "Ranks": ("ranks", {"spread": "deviation"}, {"reach": 4.0}),
    "Kernel": ("kernel", {}, {"linear_weight": 0.05}),
    "Structure": (
        "structure",
        {"references": "classes"},
        {"floor": 2.0, "noise_fraction": 0.75, "phi_axes": 3, "phi_dimension": 10},
    ),
    "Evidence": ("evidence", {}, {}),
    "Calibrated": ("calibrated-rule", {}, {}),
    "Published": ("published-rule", {"references": "classes"}, {}),
    "Differences": ("differences", {}, {}),
    "Validation": ("validation", {}, {}),
    "Share": ("classification-share", {}, {}),
    "ModelSettings": ("composite-settings", {}, {}),
    "SupportVectors": ("support-vectors", {}, {}),
    "Forest": ("forest", {"share": "fraction"}, {}),
    "Discriminant": ("discriminant", {}, {}),
    "Gate": ("gate", {}, {}),
    "Component": ("component", {}, {}),
    "Points": ("points", {}, {}),
    "CompositeModel": ("composite-model", {"references": "neighbourhoods"}, {}),
    "RecordShare": ("subgroup-share", {}, {}),
}
_STATUSES = np.array([0, 2, 3])  # a classifier's were classified, unlike and empty


def upgrade(value: Any) -> Any:
    """From the leaves up. A record that its holder takes apart is left as its bare fields."""
    if isinstance(value, list):
        return [upgrade(item) for item in value]
    if not isinstance(value, dict):
        return value
    kind, fields = value["kind"], {name: upgrade(item) for name, item in value["fields"].items()}
    if kind in _KEPT:
        new, renamed, added = _KEPT[kind]
        return _node(new, **{renamed.get(n, n): item for n, item in fields.items()}, **added)
    if kind in ("Reading", "Novelty", "Classifier", "Training", "Batches", "Profiler"):
        return fields
    return _RESHAPED[kind](**fields)


def _node(kind: str, /, **fields: Any) -> Node:
    return {"kind": kind, "fields": fields}


def _preparation(reading: Node, features: list[str], seen: np.ndarray) -> Node:
    """Version 1 did not note whether counts were whole, or whether zeros had been filled in."""
    kind, shown = reading["kind"], reading["appearance"]
    abundances = {"least_span": 1.0 if shown == "presence" else 2.0, "refuses_filled": False}
    fields: Any = {
        "counts": abundances | {"whole": False},
        "proportions": abundances | {"below_detection": 0.65},
        "presence": {},
        "continuous": {"signed": False, "unlike_abundances": kind == shown and len(features) >= 10},
    }[kind]
    prevalence = seen.astype(float)
    scale = _node(kind, **fields)
    return _node(
        "preparation", scale=scale, features=features, prevalence=prevalence, min_overlap=0.5
    )


def _training_set(old: Node, samples: list[str], subjects: np.ndarray) -> Node:
    return _node(
        "training-set",
        kind=old["values"],
        samples=samples,
        subjects=_node("groups", codes=subjects, column=old["subject_column"]),
        **{reason: old.get(reason, []) for reason in ("empty", "unlabelled", "unlisted")},
    )


def _summary(old: Node, samples: list[str]) -> Node:
    same = {n: old[n] for n in ("column", "sizes", "settings", "features", "kept", "compared")}
    training = _training_set(old, samples, np.arange(len(samples)))
    return _node("classifier-summary", **same, weights=old["weights"], training=training)


def _classifier(
    classes: list[str], features: list[str], seen: Any, samples: Any, training: Node, model: Node
) -> Node:
    old, around = model.pop("novelty"), []
    for centre, limit in zip(old["centres"], old["limits"].tolist(), strict=True):
        if not len(old["scale"]):  # a limit on √(−log cosine) becomes one on the chord
            centre = centre / np.sqrt(centre @ centre + 1e-24)
            limit = float(np.sqrt(2 - 2 * np.exp(-(min(limit, 10) ** 2)))) + 1e-12
        exemplar = _node("points", profiles=centre[None], squares=np.array([centre @ centre]))
        around.append(_node("neighbourhood", exemplars=exemplar, near=1, limit=limit))
    model["profiles"] = _node("class-profiles", classes=around, weights=old["scale"], root=0.25)
    model["preparation"] = _preparation(model.pop("reading"), features, seen)
    summary, model = _summary(training, samples), _node("classifier", **model)
    return _node("fitted-classifier", classes=classes, summary=summary, model=model)


def _design(batches: Node | None, **same: Any) -> Node:
    alone = batches and batches.pop("alone")
    return _node(
        "design", batches=batches and _node("groups", **batches), batch_alone=alone, **same
    )


def _verdicts(status: Any, probabilities: Any, **same: Any) -> Node:
    unknown = np.full(len(status), np.nan)
    if status.min(initial=0) < 0:
        raise ValueError("its statuses are out of range")
    return _node(
        "prediction", scores=probabilities, status=_STATUSES[status], novelty=unknown, **same
    )


def _affinities(
    status: Any, probabilities: Any, affinities: Any, training: Node, **same: Any
) -> Node:
    prediction = _verdicts(status, probabilities, affinities=affinities)
    return _node("classification", prediction=prediction, summary=_summary(training, []), **same)


def _piece(rows: Any, unlike: Any, **same: Any) -> Node:
    return _node("result", held_out=rows, prediction=_verdicts(unlike.astype(int), **same))


def _origin(samples: list[str], subjects: Any, **old: Any) -> Node:
    same = ("settings", "depth", "biclusters", "markers", "patterns", "distances", "subgroup")
    training = _training_set(old, samples, subjects)
    return _node("subgroup-summary", training=training, **{name: old[name] for name in same})


def _subgroup_model(features: list[str], seen: Any, origin: Node, model: Node) -> Node:
    old = model["fields"]["profiler"]
    if old.pop("width") != len(features):
        raise ValueError("its parts do not belong together")
    old["preparation"] = _preparation(old.pop("reading"), features, seen)
    old["deviation"] = old.pop("scale")
    model["fields"]["profiler"] = _node("profiler", **old, reach=3.0)
    return _node("fitted-subgroups", summary=origin, model=model)


def _subgroups(patterns: Any, status: Any, novelty: Any, origin: Node, **same: Any) -> Node:
    kind = origin["fields"]["training"]["fields"]["kind"]
    measure = {"counts": "reads", "continuous": None}.get(kind, "features present")
    prediction = _node("prediction", scores=patterns.astype(float), status=status, novelty=novelty)
    return _node("assignment", prediction=prediction, depth_measure=measure, summary=origin, **same)


_RESHAPED: dict[str, Any] = {
    "Reference": lambda **f: _node("correlations" if "axes" in f else "neighbourhood", **f),
    "StoredClassifier": _classifier,
    "Design": _design,
    "Affinities": _affinities,
    "Piece": _piece,
    "Outline": lambda **fields: _node("first-share", **fields),
    "Origin": _origin,
    "StoredSubgroupModel": _subgroup_model,
    "Resample": lambda number, **same: _node("resample", **same),
    "SubgroupRecord": _subgroups,
}
