# One small study for each input format. All of the data is simulated, by simulate.py and spectra/simulate.py.
#   snakemake --cores 2 --configfile examples/formats/config.yaml
# Iterations, permutations and repeats are cut down for a quick run. Leave them out in a real study.
seed: 1
studies:
  - name: transposed
    analysis: diagnosis
    simulated: true
    data: transposed.tsv
    format: transposed              # a row for each marker, a column for each sample
    id: id
    markers: ["M*"]
    outcome: {column: label, case: cancer, control: control}
    holdout: {iterations: 50}
    permutations: 39

  - name: peak-list
    analysis: diagnosis
    simulated: true
    data: peak-list.csv
    format: peak-list               # Biomarker Wizard's export: a row for each peak of each spectrum
    id: Spectrum Tag                # the two spectra of a sample are averaged
    outcome: {column: Sample Group, case: cancer, control: control}
    holdout: {iterations: 50}
    permutations: 39

  - name: spectra
    analysis: diagnosis
    simulated: true
    data: spectra/samples.csv       # its `file` column lists the raw spectra
    format: spectra
    id: id
    outcome: {column: label, case: cancer, control: control}
    spectra: {mass_range: [2500, 12000]}
    qc: {column: label, value: QC}  # pooled samples, which show each peak's variation
    holdout: {iterations: 50}
    permutations: 39

  - name: ihc-scores
    analysis: prognosis
    simulated: true
    data: ihc-scores.csv
    format: ihc-scores              # a row for each reader's grades of each core
    samples: ihc-patients.csv       # joined on id
    id: id
    covariates: [age]
    outcome: {time: months, event: died, horizon: 36, unit: months}
    nested: {repeats: 1}
    permutations: 39

  - name: workbook
    analysis: prognosis
    simulated: true
    data: workbook.xlsx             # both tables are in one workbook, each below a title
    sheet: H-scores
    samples: workbook.xlsx
    samples_sheet: Clinical
    id: Patient
    markers: [p53, Ki67, EGFR, VEGF, CD44]
    covariates: [Age, Histology]
    levels: {Histology: {other: [squamous, large cell]}}
    outcome: {start: Surgery, end: Last contact, event: Status, horizon: 36}    # follow-up in months, from dates
    nested: {repeats: 1}
    permutations: 39
