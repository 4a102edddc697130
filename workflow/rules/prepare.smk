rule compile:
    """Compile the kernels, once for each installation."""
    input:
        stamp=stamp("compile"),
    output:
        done="results/.work/compiled-{part}",
    log:
        "results/.work/compile-{part}.log",
    priority: 40
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=lambda wildcards, attempt: 1000 * attempt,
        runtime=lambda wildcards, attempt: 10 * attempt,
    params:
        command=command,
    shell:
        RUN


rule check:
    """Refuse a study with all of its problems, before anything else runs."""
    input:
        stamp=stamp("check"),
    output:
        size=update("results/{study}/work/checked.json"),
    log:
        "results/{study}/logs/check.log",
    priority: 50
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs("check"),
    params:
        command=command,
    shell:
        RUN


rule ingest:
    """Read the checked cohort."""
    input:
        job("ingest", kernels=False),
        measured=lambda wildcards: batches(wildcards, "measured.json", plan.OWN),
        reference=lambda wildcards: reference(wildcards, plan.OWN),
    output:
        cohort="results/{study}/work/cohort.npz",
        is_training="results/{study}/work/is-training.npy",
        training="results/{study}/work/training.npz",
        findings="results/{study}/work/ingest.json",
        table="results/{study}/tables/cohort.tsv",
    log:
        "results/{study}/logs/ingest.log",
    priority: 30
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs("ingest"),
    params:
        command=command,
    shell:
        RUN


rule split:
    """Draw the training patients of each split."""
    input:
        job("split", kernels=False),
        training="results/{study}/work/training.npz",
    output:
        splits="results/{study}/work/splits/{scheme}/splits.npy",
    log:
        "results/{study}/logs/split-{scheme}.log",
    priority: 30
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs("split"),
    params:
        command=command,
    shell:
        RUN
