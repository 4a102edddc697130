"""Any scikit-learn classifier, named in the config by its class path."""

import inspect
import re
import sys
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from panelsmith.arrays import Bools, Floats
from panelsmith.config.methods import Classifier
from panelsmith.messages import InputError, suggest
from panelsmith.sampling import generator

TINY = np.finfo(np.float64).tiny
LARGEST_SCORE = 1e300
TRIAL_PATIENTS, TRIAL_MARKERS = 200, 10
_IMPORTS_SKLEARN = re.compile(rb"^\s*(from|import) sklearn\b", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class External:
    """A fitted scikit-learn classifier. It joins the comparison, and is never stored."""

    name: str
    estimator: Any

    def score(self, x: Floats, /) -> Floats:
        """Its decision function or log-odds, moved to the side of 0 that its own `predict` takes."""
        try:
            case, margin = self.estimator.predict(x) == 1, self._margin(x)
        except Exception as error:
            raise _refusal(self.name, f"cannot score {len(x):,} patients", error) from error
        margin = np.nan_to_num(margin.astype(np.float64), posinf=LARGEST_SCORE, neginf=-LARGEST_SCORE)
        return np.where(case, np.maximum(margin, TINY), np.minimum(margin, 0.0))

    def _margin(self, x: Floats) -> Floats:
        if hasattr(self.estimator, "decision_function"):
            return np.ravel(self.estimator.decision_function(x))
        if hasattr(self.estimator, "predict_proba"):
            logs = np.log(np.maximum(self.estimator.predict_proba(x), TINY, dtype=np.float64))
            return np.asarray(logs[:, 1] - logs[:, 0])
        return np.where(self.estimator.predict(x) == 1, 1.0, -1.0)


def external_classifier(spec: Classifier, seed: int) -> Callable[[Floats, Bools], External]:
    """scikit-learn checks parameters only as it fits, so a trial on simulated patients finds a bad one now."""
    template = _configure(spec, _classifier_class(spec), seed)

    def fit(x: Floats, case: Bools) -> External:
        try:
            return External(spec.name, clone(template).fit(x, case.astype(np.int64)))
        except Exception as error:
            raise _refusal(spec.name, f"cannot be fitted to {len(x):,} × {x.shape[1]:,} values", error) from error

    case = np.arange(TRIAL_PATIENTS) % 2 == 1
    x = generator(seed, "trial").normal(size=(TRIAL_PATIENTS, TRIAL_MARKERS)) + 2.0 * case[:, None] - 1
    with warnings.catch_warnings(action="ignore"):
        fit(x, case).score(x)
    return fit


def _classifier_class(spec: Classifier) -> type:
    place, path = f"classifiers: '{spec.name}'", str(spec.estimator)
    example = "Give a path such as sklearn.naive_bayes.GaussianNB."
    module_name, _, class_name = path.rpartition(".")
    # Importing a package's __main__ would run it.
    if not all(part.isidentifier() and not part.startswith("__") for part in [*module_name.split("."), class_name]):
        raise InputError(f"{place}: '{path}' is not a class path. {example}")
    if fault := _package_fault(module_name.partition(".")[0]):
        raise InputError(f"{place}: '{path}' {fault}. {example}")
    try:
        module = import_module(module_name)
        found = getattr(module, class_name, None)
    except ImportError as error:
        raise InputError(f"{place}: cannot import '{path}' ({error}). Correct the path, or install it.") from error
    if found is None:
        raise InputError(f"{place}: {module_name} has no '{class_name}'.{suggest(class_name, dir(module))} {example}")
    if not (isinstance(found, type) and issubclass(found, BaseEstimator) and issubclass(found, ClassifierMixin)):
        raise InputError(f"{place}: '{path}' is not a scikit-learn classifier. {example}")
    return found


def _package_fault(name: str) -> str:
    """To import a package is to run it, so its files are judged first: it must be installed, and use sklearn."""
    if name == "sklearn":
        return ""
    if name in sys.stdlib_module_names:
        return "is not a scikit-learn classifier"
    if not (spec := find_spec(name)):
        return f"needs the package '{name}', which is not installed"
    places = [Path(place) for place in spec.submodule_search_locations or filter(None, [spec.origin])]
    if any(place.parent.resolve() == Path.cwd() for place in places):
        return "is in the working folder, from which no code is run. Install its package from elsewhere"
    files = (file for place in places for file in (place.rglob("*.py") if place.is_dir() else [place]))
    if not any(file.is_file() and _IMPORTS_SKLEARN.search(file.read_bytes()) for file in files):
        return f"is not a scikit-learn classifier, as '{name}' never imports sklearn"
    return ""


def _configure(spec: Classifier, classifier: type, seed: int) -> Any:
    accepted = inspect.signature(classifier).parameters
    unknown = [key for key in spec.params if key not in accepted]
    if unknown and not any(parameter.kind is parameter.VAR_KEYWORD for parameter in accepted.values()):
        place = f"classifiers: '{spec.name}': {classifier.__name__} has no parameter"
        raise InputError(*(f"{place} '{key}'.{suggest(key, accepted) or ' Remove it.'}" for key in unknown))
    try:
        estimator = classifier(**spec.params)
        defaults = {"random_state": int(generator(seed, "classifier").integers(2**31))}
        # scikit-learn's own classes use one core unless told otherwise, and some warn when they are told so.
        if not classifier.__module__.startswith("sklearn."):
            defaults["n_jobs"] = 1
        wanted = estimator.get_params().keys() - spec.params.keys()
        return estimator.set_params(**{key: value for key, value in defaults.items() if key in wanted})
    except Exception as error:
        raise _refusal(spec.name, "cannot be set up", error) from error


def _refusal(name: str, failure: str, error: Exception) -> InputError:
    cause = " ".join(str(error).split()).rstrip(".")
    return InputError(f"classifiers: '{name}' {failure}: {cause}. Change its 'params', or choose another classifier.")
