# panelsmith: small, validated biomarker panels. Run `snakemake --cores N`.


include: "workflow/rules/common.smk"
include: "workflow/rules/prepare.smk"
include: "workflow/rules/spectra.smk"
include: "workflow/rules/diagnosis.smk"
include: "workflow/rules/prognosis.smk"
include: "workflow/rules/validation.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/summary.smk"


rule all:
    default_target: True
    input:
        "results/index.html",
        expand("results/{study}/{file}", study=PLAN.studies, file=RESULT_FILES),


onstart:
    unthrottle()
    or_exit(mark_outdated, PLAN)


onsuccess:
    show_headlines(PLAN)


onerror:
    show_failures(PLAN, STARTED)
