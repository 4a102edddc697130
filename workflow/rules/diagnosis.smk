rule screen:
    """Wilcoxon and Benjamini-Hochberg, in each split."""
    input:
        job("screen"),
        training="results/{study}/work/training.npz",
        splits="results/{study}/work/splits/{scheme}/splits.npy",
    output:
        screened="results/{study}/work/splits/{scheme}/screened.json",
    log:
        "results/{study}/logs/screen-{scheme}.log",
    priority: 20
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs("screen"),
    params:
        command=command,
    shell:
        RUN


rule select:
    """Forward, stepwise and common panels, in each split."""
    input:
        job("select"),
        training="results/{study}/work/training.npz",
        splits="results/{study}/work/splits/{scheme}/splits.npy",
        screened="results/{study}/work/splits/{scheme}/screened.json",
    output:
        panels="results/{study}/work/splits/{scheme}/selected.json",
    log:
        "results/{study}/logs/select-{scheme}.log",
    priority: 20
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs("select"),
    params:
        command=command,
    shell:
        RUN


rule holdout:
    """One classifier at one training fraction."""
    input:
        job("holdout"),
        training="results/{study}/work/training.npz",
        splits="results/{study}/work/splits/{scheme}/splits.npy",
        nested=lambda wildcards: panels(wildcards, models=wildcards.classifier == "logistic"),
        published=lambda wildcards: panels(wildcards, "all", models=False),
    output:
        rows="results/{study}/work/splits/{scheme}/holdout-{classifier}.json",
    log:
        "results/{study}/logs/holdout-{classifier}-{scheme}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs("holdout"),
    params:
        command=command,
    shell:
        RUN


rule cross_validate:
    """The first paper's 5-fold check."""
    input:
        job("cross_validate"),
        training="results/{study}/work/training.npz",
    output:
        rows="results/{study}/work/cross-validation.json",
    log:
        "results/{study}/logs/cross-validate.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs("cross_validate"),
    params:
        command=command,
    shell:
        RUN


rule describe:
    """The screen and the selection on all training patients, as tables."""
    input:
        job("describe"),
        training="results/{study}/work/training.npz",
    output:
        findings="results/{study}/work/describe.json",
    log:
        "results/{study}/logs/describe.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs("describe"),
    params:
        command=command,
    shell:
        RUN
