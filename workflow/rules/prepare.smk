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


rule refuse:
    """Stop a study with all the problems of its inputs. They are checked while the jobs are planned."""
    input:
        stamp=stamp("refuse"),
    output:
        never="results/{study}/work/refused",
    log:
        "results/{study}/logs/check.log",
    priority: 50
    localrule: True
    conda:
        ENVIRONMENT
    params:
        command=command,
    shell:
        RUN


rule ingest:
    """Read the checked cohort."""
    input:
        job("ingest", kernels=False),
        measured=lambda wildcards: batches(wildcards, "measured.json", layout.OWN),
        reference=lambda wildcards: reference(wildcards, layout.OWN),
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
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs("split"),
    params:
        command=command,
    shell:
        RUN
