"""Support vector machines, nearest neighbours and a wrapped estimator."""

from fitting import case, close, scaled, two_classes
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, LinearSVC

import tidyimb as ti


def machine(name, spec, data, peer):
    peers = {
        label: scaled(CalibratedClassifierCV(peer, cv=3, ensemble=False, n_jobs=n_jobs))
        for label, n_jobs in [("scikit-learn", 1), ("scikit-learn (all cores)", -1)]
    }
    return case(name, spec.set_args(seed=1), data, peers, close(0.01), same_engine=True)


def neighbors(data):
    peers = {
        f"scikit-learn ({algorithm})": scaled(KNeighborsClassifier(algorithm=algorithm, n_jobs=-1))
        for algorithm in ("kd_tree", "brute")
    }
    return case(
        "Nearest neighbours", ti.nearest_neighbor(weight_func="rectangular"), data, peers, close(1e-6)
    )


def cases(options):
    yield machine("Radial SVM", ti.svm_rbf(rbf_sigma=0.1), two_classes(20_000, 5, 0.005), SVC(gamma=0.1))
    quadratic = SVC(kernel="poly", degree=2, gamma=1, coef0=1)
    yield machine("Polynomial SVM", ti.svm_poly(degree=2), two_classes(2_000, 5, 0.3), quadratic)
    yield machine("Linear SVM", ti.svm_linear(), two_classes(100_000, 20, 0.02), LinearSVC(dual=False))
    yield neighbors(two_classes(20_000, 10, 0.02))
    boosting = HistGradientBoostingClassifier(max_iter=30, early_stopping=False)
    data, peers = two_classes(50_000, 20, 0.02), {"scikit-learn": boosting}
    yield case(
        "sklearn_model, boosting", ti.sklearn_model(boosting), data, peers, close(0.01), same_engine=True
    )
