rule fit:
    """Fit the frozen models, or take them from the study's `model`. It publishes models/."""
    input:
        stamp("fit"),
        training=each("ingest", "work/training.npz"),
        panels=model_panels,
        peaks=each("ingest", "work/peaks.json"),
        cutoffs=each("cutoffs", "work/cutoffs.json.gz"),
    output:
        model="results/{study}/model.json",
        public=directory("results/{study}/work/public/fit"),
    log:
        "results/{study}/logs/fit.log",
    priority: 10
    conda:
        ENVIRONMENT
    resources:
        **needs("fit"),
    params:
        job=job,
    shell:
        script("scripts/fit.py")


rule predict:
    """Score a new cohort, or the patients whom `split` set aside."""
    input:
        stamp("predict"),
        unpack(lambda wildcards: set_aside(wildcards) if wildcards.cohort == SET_ASIDE else {}),
        **detected(same("cohort")),
        model="results/{study}/model.json",
    output:
        predictions="results/{study}/cohorts/{cohort}/predictions.tsv",
        cohort="results/{study}/work/cohorts/{cohort}/cohort.npz",
        others="results/{study}/work/cohorts/{cohort}/other-classes.npz",
        findings="results/{study}/work/cohorts/{cohort}/findings.json.gz",
    log:
        "results/{study}/logs/predict-{cohort}.log",
    priority: 10
    conda:
        ENVIRONMENT
    resources:
        **needs("predict"),
    params:
        job=job,
    shell:
        script("scripts/predict.py")
