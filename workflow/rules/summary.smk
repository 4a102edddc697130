report: "captions/workflow.rst"


for kind, names in layout.TABLES.items():

    rule:
        """Gather all results into the tables."""
        name:
            f"{kind}_tables"
        input:
            job("tables"),
            unpack(everything),
        output:
            **{name: f"results/{{study}}/tables/{name}.tsv" for name in names},
            findings="results/{study}/work/findings.json",
        log:
            "results/{study}/logs/tables.log",
        wildcard_constraints:
            study=PLAN.pattern(kind),
        priority: 15
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            **needs("tables"),
        params:
            command=command,
        shell:
            RUN


rule report:
    """The figures and the page."""
    input:
        job("report"),
        model="results/{study}/model.json",
        findings="results/{study}/work/findings.json",
    output:
        page=report(
            "results/{study}/report.html",
            caption="captions/report.rst",
            category="{study}",
            subcategory="Report",
            labels={"result": "Report"},
        ),
        figures=report(
            directory("results/{study}/figures"),
            caption="captions/figure.rst",
            category="{study}",
            subcategory="Figures",
            patterns=["{name}.svg"],
            labels={"figure": "{name}"},
        ),
        summary="results/{study}/work/summary.json",
    log:
        "results/{study}/logs/report.log",
    priority: 15
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs("report"),
    params:
        command=command,
    shell:
        RUN


rule workbook:
    """Every table in one workbook."""
    input:
        job("workbook"),
        findings="results/{study}/work/findings.json",
        tables=patient_tables,
    output:
        workbook="results/{study}/tables.xlsx",
    log:
        "results/{study}/logs/workbook.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs("workbook"),
    params:
        command=command,
    shell:
        RUN


rule index:
    """The page that lists the studies."""
    input:
        stamp=stamp("index"),
        summaries=expand("results/{study}/work/summary.json", study=PLAN.studies),
    output:
        page="results/index.html",
    log:
        "results/.work/index.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=500,
        runtime=5,
    params:
        command=command,
    shell:
        RUN
