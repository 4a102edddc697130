# A small study of each kind, on simulated data. For `make test-lowest` and `make test-cluster`.
studies:
  - name: spectra
    analysis: diagnosis
    data: ../examples/formats/spectra/samples.csv
    format: spectra
    id: id
    outcome: {column: label, case: cancer, control: control}
    spectra: {mass_range: [2500, 12000]}
    qc: {column: label, value: QC}
    classifiers: [logistic, svm, {class: sklearn.naive_bayes.GaussianNB}]
    holdout: {iterations: 20, train_fractions: [0.6, 0.8]}
    permutations: 19

  - name: workbook
    analysis: prognosis
    data: ../examples/formats/workbook.xlsx
    sheet: H-scores
    samples: ../examples/formats/workbook.xlsx
    samples_sheet: Clinical
    id: Patient
    markers: [p53, Ki67, EGFR, VEGF, CD44]
    covariates: [Age, Histology]
    outcome: {start: Surgery, end: Last contact, event: Status, horizon: 36}
    split: {fraction: 0.7}
    nested: {repeats: 1}
    permutations: 19

  - name: frozen
    model: models/format-1/diagnosis.json
    cohorts: {new: models/format-1/diagnosis.csv}
