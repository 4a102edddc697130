rule compact:
    """The compact panel, in each split."""
    input:
        job("compact"),
        training="results/{study}/work/training.npz",
        splits="results/{study}/work/splits/{scheme}/splits.npy",
    output:
        panels="results/{study}/work/splits/{scheme}/compact.json",
        models="results/{study}/work/splits/{scheme}/compact-models.json",
        by_size="results/{study}/work/splits/{scheme}/compact-by-size.json",
    log:
        "results/{study}/logs/compact-{scheme}.log",
    priority: 20
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs("compact"),
    params:
        command=command,
    shell:
        RUN


rule nested:
    """The frozen models, refitted in each split."""
    input:
        job("nested"),
        training="results/{study}/work/training.npz",
        splits="results/{study}/work/splits/{scheme}/splits.npy",
        panels=panels,
    output:
        held_out="results/{study}/work/splits/{scheme}/held-out.npz",
    log:
        "results/{study}/logs/nested-{scheme}.log",
    priority: 10
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs("nested"),
    params:
        command=command,
    shell:
        RUN


rule permute:
    """The whole method, under some permutations of the outcome."""
    input:
        job("permute"),
        training="results/{study}/work/training.npz",
    output:
        statistics="results/{study}/work/permutations/{family}-{first}-{last}.json",
    log:
        "results/{study}/logs/permute-{family}-{first}-{last}.log",
    priority: 5
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs("permute"),
    params:
        command=command,
    shell:
        RUN


rule evaluate:
    """Patient characteristics, and each model's performance in each cohort."""
    input:
        job("evaluate"),
        unpack(judged),
    output:
        findings="results/{study}/work/evaluate.json",
    log:
        "results/{study}/logs/evaluate.log",
    priority: 10
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs("evaluate"),
    params:
        command=command,
    shell:
        RUN
