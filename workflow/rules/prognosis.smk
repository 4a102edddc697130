rule cutoffs:
    """Each feature's ROC cutoff, with its corrected p-value."""
    input:
        stamp("cutoffs"),
        training="results/{study}/work/training.npz",
    output:
        cutoffs="results/{study}/work/cutoffs.json.gz",
    log:
        "results/{study}/logs/cutoffs.log",
    priority: 25
    conda:
        ENVIRONMENT
    threads: threads_for("cutoffs")
    resources:
        **needs("cutoffs"),
    params:
        job=job,
    shell:
        script("scripts/cutoffs.py")


rule eliminate:
    """The SVM search for one loss, in one part of the splits."""
    input:
        stamp("eliminate"),
        training="results/{study}/work/training.npz",
    output:
        panels="results/{study}/work/splits/{scheme}/{search}-part-{part,[0-9]+}.json",
        steps="results/{study}/work/splits/{scheme}/{search}-part-{part,[0-9]+}-steps.json",
    log:
        "results/{study}/logs/eliminate-{search}-{scheme}-{part}.log",
    priority: 20
    group:
        if_short("eliminate", "panels")
    conda:
        ENVIRONMENT
    resources:
        **needs("eliminate"),
    params:
        job=job,
    shell:
        script("scripts/eliminate.py")


rule survival:
    """Kaplan-Meier, log-rank and Breslow tables, of the models and the cutoffs."""
    input:
        stamp("survival"),
        unpack(judged),
        trials=trials,
    output:
        findings="results/{study}/work/survival.json.gz",
    log:
        "results/{study}/logs/survival.log",
    priority: 10
    conda:
        ENVIRONMENT
    resources:
        **needs("survival"),
    params:
        job=job,
    shell:
        script("scripts/survival.py")
