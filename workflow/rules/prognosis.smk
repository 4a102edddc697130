rule cutoffs:
    """Each feature's ROC cutoff, with its corrected p-value."""
    input:
        job("cutoffs"),
        training="results/{study}/work/training.npz",
    output:
        cutoffs="results/{study}/work/cutoffs.json",
    log:
        "results/{study}/logs/cutoffs.log",
    priority: 10
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs("cutoffs"),
    params:
        command=command,
    shell:
        RUN


rule eliminate:
    """The SVM search for one loss, in one part of the splits."""
    input:
        job("eliminate"),
        training="results/{study}/work/training.npz",
        splits="results/{study}/work/splits/{scheme}/splits.npy",
    output:
        models="results/{study}/work/splits/{scheme}/{loss}-{part}-of-{parts}-models.json",
        searches="results/{study}/work/splits/{scheme}/{loss}-{part}-of-{parts}-searches.json",
    log:
        "results/{study}/logs/eliminate-{loss}-{scheme}-{part}-of-{parts}.log",
    priority: 20
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs("eliminate"),
    params:
        command=command,
    shell:
        RUN


rule survival:
    """Kaplan-Meier, log-rank, Breslow and Cox tables."""
    input:
        job("survival"),
        unpack(judged),
    output:
        findings="results/{study}/work/survival.json",
    log:
        "results/{study}/logs/survival.log",
    priority: 10
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs("survival"),
    params:
        command=command,
    shell:
        RUN
