"""How large a problem the SVM search takes on. Its work grows with the square of the number of features."""

MOST_FEATURES = 500


def search_problem(features: int) -> str:
    if features <= MOST_FEATURES:
        return ""
    return (
        f"the SVM search takes at most {MOST_FEATURES} features, and there are {features:,}. "
        "Narrow 'markers' without looking at the outcome, or set 'freeze: [compact]' to do without the SVMs."
    )
