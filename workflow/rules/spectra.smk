rule detect:
    """Find the peaks in a batch of spectra."""
    input:
        job("detect", kernels=False),
    output:
        detections="results/{study}/work/spectra/{cohort}/{batch}/detections.json",
        traces="results/{study}/work/spectra/{cohort}/{batch}/traces.bin",
    log:
        "results/{study}/logs/detect-{cohort}-{batch}.log",
    priority: 45
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs("detect"),
    params:
        command=command,
    shell:
        RUN


rule find_peaks:
    """Cluster the peaks of the training spectra."""
    input:
        job("find_peaks", kernels=False),
        detections=lambda wildcards: batches(wildcards, "detections.json", layout.OWN),
    output:
        reference="results/{study}/work/spectra/peaks.json",
    log:
        "results/{study}/logs/find-peaks.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs("find_peaks"),
    params:
        command=command,
    shell:
        RUN


rule extract_peaks:
    """Take the reference peaks from a model file."""
    input:
        job("extract_peaks", kernels=False),
        model="results/{study}/model.json",
    output:
        reference="results/{study}/work/spectra/frozen-peaks.json",
    log:
        "results/{study}/logs/extract-peaks.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs("extract_peaks"),
    params:
        command=command,
    shell:
        RUN


rule measure:
    """Read a batch of spectra at the reference peaks."""
    input:
        job("measure", kernels=False),
        detections="results/{study}/work/spectra/{cohort}/{batch}/detections.json",
        traces="results/{study}/work/spectra/{cohort}/{batch}/traces.bin",
        reference=reference,
    output:
        measured="results/{study}/work/spectra/{cohort}/{batch}/measured.json",
    log:
        "results/{study}/logs/measure-{cohort}-{batch}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **needs("measure"),
    params:
        command=command,
    shell:
        RUN
