rule compact:
    """The compact panel, in each split."""
    input:
        stamp("compact"),
        training="results/{study}/work/training.npz",
    output:
        panels="results/{study}/work/splits/{scheme}/compact.json",
        by_size="results/{study}/work/splits/{scheme}/compact-by-size.json",
    log:
        "results/{study}/logs/compact-{scheme}.log",
    priority: 20
    conda:
        ENVIRONMENT
    resources:
        **needs("compact"),
    params:
        job=job,
    shell:
        script("scripts/compact.py")


rule nested:
    """The frozen models, refitted in each of one part of the splits."""
    input:
        stamp("nested"),
        training="results/{study}/work/training.npz",
        panels=model_panels,
    output:
        held_out="results/{study}/work/splits/{scheme}/held-out-{part}.npz",
        blinded="results/{study}/work/splits/{scheme}/blinded-{part}.npz",
    log:
        "results/{study}/logs/nested-{scheme}-{part}.log",
    priority: 14
    conda:
        ENVIRONMENT
    resources:
        **needs("nested"),
    params:
        job=job,
    shell:
        script("scripts/nested.py")


rule permute:
    """The whole method, under some permutations of the outcome."""
    input:
        stamp("permute"),
        training="results/{study}/work/training.npz",
    output:
        statistics="results/{study}/work/permutations/{family}-from-{first}.json",
        trials="results/{study}/work/permutations/{family}-ratios-{first}.json",
    log:
        "results/{study}/logs/permute-{family}-{first}.log",
    priority: 5
    group:
        if_short("permute", "summary")
    conda:
        ENVIRONMENT
    resources:
        **needs("permute"),
    params:
        job=job,
    shell:
        script("scripts/permute.py")


rule evaluate:
    """Patient characteristics, each model's performance in each cohort, and the answers to the study's questions."""
    input:
        stamp("evaluate"),
        unpack(judged),
        blinded=each("nested", "work/splits/{scheme}/blinded-{part}.npz", scheme=headline_scheme, part="1"),
        others=joined(each("ingest", "work/other-classes.npz"), of_new_cohorts("other-classes.npz")),
    output:
        findings="results/{study}/work/evaluate.json.gz",
    log:
        "results/{study}/logs/evaluate.log",
    priority: 10
    conda:
        ENVIRONMENT
    resources:
        **needs("evaluate"),
    params:
        job=job,
    shell:
        script("scripts/evaluate.py")


rule regress:
    """Odds or hazard ratios of the models and of each marker, and the description of the markers."""
    input:
        stamp("regress"),
        unpack(judged),
        trials=trials,
        controls=each("ingest", "work/controls.npy"),
    output:
        findings="results/{study}/work/regress.json.gz",
    log:
        "results/{study}/logs/regress.log",
    priority: 10
    conda:
        ENVIRONMENT
    resources:
        **needs("regress"),
    params:
        job=job,
    shell:
        script("scripts/regress.py")
