report: "captions/workflow.rst"


rule tables:
    """Every table, and the workbook. It publishes tables/."""
    input:
        stamp("tables"),
        unpack(results),
        patient_tables=joined(each("ingest", "tables/cohort.tsv"), each("predict", "cohorts/{cohort}/predictions.tsv")),
    output:
        workbook="results/{study}/tables.xlsx",
        public=directory("results/{study}/work/public/tables"),
    log:
        "results/{study}/logs/tables.log",
    priority: 15
    conda:
        ENVIRONMENT
    resources:
        **needs("tables"),
    params:
        job=job,
    shell:
        script("scripts/tables.py")


rule report:
    """The page, the Word file and the calculator. It publishes figures/ and share/."""
    input:
        stamp("report"),
        unpack(results),
    output:
        page=report(
            "results/{study}/report.html",
            caption="captions/report.rst",
            category="{study}",
            subcategory="Report",
            labels={"result": "Report"},
        ),
        public=report(
            directory("results/{study}/work/public/report"),
            caption="captions/figure.rst",
            category="{study}",
            subcategory="Figures",
            patterns=["figures/{name}.svg"],
            labels={"figure": "{name}"},
        ),
        manuscript="results/{study}/manuscript.docx",
        calculator="results/{study}/calculator.html",
        summary="results/{study}/work/summary.json",
    log:
        "results/{study}/logs/report.log",
    priority: 16
    conda:
        ENVIRONMENT
    resources:
        **needs("report"),
    params:
        job=job,
    shell:
        script("scripts/report.py")


rule published:
    """One table, figure or model that is asked for by name.

    Which of them a study has depends on its data, and Snakemake would empty a folder that was an output. So their rules
    make them under work/public/, and move them out as they end. `update` keeps Snakemake from removing the file.
    """
    input:
        public=publisher,
    output:
        update("results/{study}/{file}"),
    log:
        "results/{study}/work/public/logs/{file}.log",
    wildcard_constraints:
        file=r"(?!tables/cohort\.tsv)(tables|models|figures|share)/.+\.(tsv|gz|json|svg|html|xlsx|docx)",
    localrule: True
    conda:
        ENVIRONMENT
    shell:
        "ls {output:q} 2>&1 >/dev/null | tee {log:q} >&2"


rule index:
    """The page that lists the studies."""
    input:
        stamp=stamp_file(PLAN, "index", PLAN.index),
        summaries=expand("results/{study}/work/summary.json", study=PLAN.studies),
    output:
        page="results/index.html",
    log:
        "results/.work/index.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=job,
    shell:
        script("scripts/index.py")
