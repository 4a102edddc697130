rule compile:
    """Compile the kernels, once for each installation."""
    input:
        stamp=lambda wildcards: stamp_file(PLAN, "compile", PLAN.kernels[wildcards.part]),
    output:
        done="results/.work/compiled-{part}",
    log:
        "results/.work/compile-{part}.log",
    priority: 40
    conda:
        ENVIRONMENT
    resources:
        **memory(lambda wildcards, attempt: 1000 * 2 ** (attempt - 1)),
        runtime=lambda wildcards, attempt: 10 * 2 ** (attempt - 1),
    params:
        job=job,
    shell:
        script("scripts/compile.py")


rule refuse:
    """Stop a study with all the problems of its inputs. They are checked while the jobs are planned."""
    input:
        stamp=lambda wildcards: stamp_file(PLAN[wildcards.study], "refuse", PLAN[wildcards.study].refusal),
    output:
        never="results/{study}/work/refused",
    log:
        "results/{study}/logs/check.log",
    priority: 50
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=job,
    shell:
        script("scripts/refuse.py")


rule ingest:
    """Read the checked cohort, measure its spectra at the peaks of the training ones, and set its validation patients aside."""
    input:
        stamp("ingest"),
        **detected(OWN),
    output:
        cohort="results/{study}/work/cohort.npz",
        others="results/{study}/work/other-classes.npz",
        is_training="results/{study}/work/is-training.npy",
        training="results/{study}/work/training.npz",
        controls="results/{study}/work/controls.npy",
        peaks="results/{study}/work/peaks.json",
        findings="results/{study}/work/ingest.json.gz",
        table="results/{study}/tables/cohort.tsv",
        public=directory("results/{study}/work/public/ingest"),
    log:
        "results/{study}/logs/ingest.log",
    priority: 30
    group:
        "reading" if any(study.is_spectra for study in CONFIG.studies) else None
    # The check has read a table already, and left the outputs ready. A rule with a group is not local.
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        **needs("ingest"),
    params:
        job=job,
    shell:
        script("scripts/ingest.py")
