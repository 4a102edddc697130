rule fit:
    """Fit the frozen models."""
    input:
        job("fit"),
        training="results/{study}/work/training.npz",
        panels=lambda wildcards: panels(wildcards, "all"),
        reference=lambda wildcards: reference(wildcards, layout.OWN),
        cutoffs=lambda wildcards: work(wildcards, "cutoffs.json") if PLAN[wildcards.study].horizon else [],
    output:
        model="results/{study}/model.json",
        each=directory("results/{study}/models"),
    log:
        "results/{study}/logs/fit.log",
    wildcard_constraints:
        study=PLAN.pattern("diagnosis", "prognosis"),
    priority: 10
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs("fit"),
    params:
        command=command,
    shell:
        RUN


rule adopt:
    """Use models that were fitted elsewhere."""
    input:
        job("adopt"),
    output:
        model="results/{study}/model.json",
    log:
        "results/{study}/logs/adopt.log",
    wildcard_constraints:
        study=PLAN.pattern("frozen"),
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs("adopt"),
    params:
        command=command,
    shell:
        RUN


rule predict:
    """Score a new cohort."""
    input:
        job("predict"),
        model="results/{study}/model.json",
        measured=lambda wildcards: batches(wildcards, "measured.json"),
        reference=reference,
    output:
        predictions="results/{study}/cohorts/{cohort}/predictions.tsv",
        cohort="results/{study}/work/cohorts/{cohort}/cohort.npz",
        findings="results/{study}/work/cohorts/{cohort}/findings.json",
    log:
        "results/{study}/logs/predict-{cohort}.log",
    wildcard_constraints:
        cohort=f"(?!validation/){NAME_PATTERN}",
    priority: 10
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs("predict"),
    params:
        command=command,
    shell:
        RUN


rule predict_validation:
    """Score the patients whom `split` set aside."""
    input:
        job("predict_validation"),
        model="results/{study}/model.json",
        cohort="results/{study}/work/cohort.npz",
        is_training="results/{study}/work/is-training.npy",
    output:
        predictions="results/{study}/cohorts/validation/predictions.tsv",
    log:
        "results/{study}/logs/predict-validation.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs("predict_validation"),
    params:
        command=command,
    shell:
        RUN
