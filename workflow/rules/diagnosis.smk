rule screen:
    """Wilcoxon and Benjamini-Hochberg, in each split."""
    input:
        stamp("screen"),
        training="results/{study}/work/training.npz",
    output:
        panels="results/{study}/work/splits/{scheme}/screened.json",
    log:
        "results/{study}/logs/screen-{scheme}.log",
    priority: 20
    conda:
        ENVIRONMENT
    resources:
        **needs("screen"),
    params:
        job=job,
    shell:
        script("scripts/screen.py")


rule select:
    """Forward, stepwise and common panels, in each split."""
    input:
        stamp("select"),
        training="results/{study}/work/training.npz",
        panels="results/{study}/work/splits/{scheme}/screened.json",
    output:
        panels="results/{study}/work/splits/{scheme}/selected.json",
    log:
        "results/{study}/logs/select-{scheme}.log",
    priority: 20
    conda:
        ENVIRONMENT
    resources:
        **needs("select"),
    params:
        job=job,
    shell:
        script("scripts/select.py")


rule holdout:
    """The built-in classifiers, or one from scikit-learn, at one training fraction."""
    input:
        stamp("holdout"),
        training="results/{study}/work/training.npz",
        panels=[
            "results/{study}/work/splits/{scheme}/selected.json",
            "results/{study}/work/splits/{scheme}/compact.json",
        ],
    output:
        rows="results/{study}/work/splits/{scheme}/holdout-{classifiers}.json",
    log:
        "results/{study}/logs/holdout-{classifiers}-{scheme}.log",
    priority: 12
    conda:
        ENVIRONMENT
    resources:
        **needs("holdout"),
    params:
        job=job,
    shell:
        script("scripts/holdout.py")


rule describe:
    """The screen and the selection on all training patients, and the first paper's 5-fold check."""
    input:
        stamp("describe"),
        training="results/{study}/work/training.npz",
    output:
        findings="results/{study}/work/describe.json.gz",
    log:
        "results/{study}/logs/describe.log",
    conda:
        ENVIRONMENT
    resources:
        **needs("describe"),
    params:
        job=job,
    shell:
        script("scripts/describe.py")
