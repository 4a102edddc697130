rule detect:
    """Find the peaks in a batch of spectra."""
    input:
        stamp("detect"),
    output:
        detections="results/{study}/work/spectra/{cohort}/{batch}/detections.json",
        traces="results/{study}/work/spectra/{cohort}/{batch}/traces.bin",
    log:
        "results/{study}/logs/detect-{cohort}-{batch}.log",
    priority: 45
    conda:
        ENVIRONMENT
    resources:
        **needs("detect"),
    params:
        job=job,
    shell:
        script("scripts/detect.py")
