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


rule find_peaks:
    """Cluster the peaks of the training spectra."""
    input:
        stamp("find_peaks"),
        detections=each("detect", "work/spectra/{cohort}/{batch}/detections.json", cohort=OWN),
    output:
        reference="results/{study}/work/spectra/peaks.json",
    log:
        "results/{study}/logs/find-peaks.log",
    conda:
        ENVIRONMENT
    resources:
        **needs("find_peaks"),
    params:
        job=job,
    shell:
        script("scripts/find_peaks.py")


rule measure:
    """Read a batch of spectra at the reference peaks."""
    input:
        stamp("measure"),
        detections="results/{study}/work/spectra/{cohort}/{batch}/detections.json",
        traces="results/{study}/work/spectra/{cohort}/{batch}/traces.bin",
        reference=reference,
    output:
        measured="results/{study}/work/spectra/{cohort}/{batch}/measured.json",
    log:
        "results/{study}/logs/measure-{cohort}-{batch}.log",
    conda:
        ENVIRONMENT
    resources:
        **needs("measure"),
    params:
        job=job,
    shell:
        script("scripts/measure.py")
