"""Other classifiers. Each takes dense training samples, labels, subjects and new samples, and gives
the new samples' probabilities, once for each variant of it whose scores are to be averaged."""

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegressionCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize
from sklearn.svm import SVC

from q2_corrclass import CLRTransformer
from q2_corrclass._core.folds import assign_folds

TREES = 300
PREVALENCE = 0.02  # the filter of our own default, so that no peer is left with more noise
PAPERS_PREVALENCE = 0.1


def forest(x, labels, subjects, new):
    """q2-sample-classifier's default: 100 trees on the table as it is."""
    return [RandomForestClassifier(100, random_state=0).fit(x, labels).predict_proba(new)]


def _proportions(x, new):
    common = (x > 0).mean(axis=0) >= PREVALENCE
    return (normalize(each, "l1")[:, common] for each in (x, new))


def _trees(kind):
    def method(x, labels, subjects, new):
        x, new = _proportions(x, new)
        model = kind(TREES, class_weight="balanced", random_state=0)
        return [model.fit(x, labels).predict_proba(new)]

    return method


def _logistic(**options):
    """Class-weighted, on standardised log proportions, with its penalty chosen in inner folds."""

    def method(x, labels, subjects, new):
        x, new = (np.log10(each + 1e-5) for each in _proportions(x, new))
        folds = assign_folds(labels, subjects, 3, 0)
        model = LogisticRegressionCV(
            cv=[(np.flatnonzero(folds != k), np.flatnonzero(folds == k)) for k in np.unique(folds)],
            scoring="neg_log_loss",
            class_weight="balanced",
            random_state=0,
            **options,
        )
        return [make_pipeline(StandardScaler(), model).fit(x, labels).predict_proba(new)]

    return method


def _log_ratios(x, new):
    common = (x > 0).mean(axis=0) >= PAPERS_PREVALENCE
    pretreatment = make_pipeline(CLRTransformer(), StandardScaler())
    return pretreatment.fit_transform(x[:, common]), pretreatment.transform(new[:, common])


def _papers_svm(x, labels, new):
    return SVC(C=1, gamma=0.05, probability=True, random_state=0).fit(x, labels).predict_proba(new)


def svm(x, labels, subjects, new):
    x, new = _log_ratios(x, new)
    return [_papers_svm(x, labels, new)]


def svm_rfe(x, labels, subjects, new):
    """As in Racedo et al., with 5, 10, 15 and half of the features."""
    x, new = _log_ratios(x, new)
    kept, results = np.arange(x.shape[1]), []
    for count in sorted((5, 10, 15, x.shape[1] // 2), reverse=True):
        rfe = RFE(SVC(kernel="linear", C=1), n_features_to_select=count, step=0.1)
        kept = kept[rfe.fit(x[:, kept], labels).support_]
        results.append(_papers_svm(x[:, kept], labels, new[:, kept]))
    return results


PEERS = {
    "ridge": _logistic(Cs=np.logspace(-4, 0, 7), max_iter=300),
    "elastic net": _logistic(
        Cs=np.logspace(-2, 0, 5), penalty="elasticnet", l1_ratios=[0.5], solver="saga", tol=0.01
    ),
    "weighted forest": _trees(RandomForestClassifier),
    "extra trees": _trees(ExtraTreesClassifier),
    "forest": forest,
    "SVM": svm,
    "SVM-RFE": svm_rfe,
}
