# The public cohorts of docs/public-cohorts.md. Paths are relative to this file, so copy it into their folder.
studies:
  - name: seldi-prostate
    analysis: diagnosis
    data: seldi-prostate/peaks.csv
    id: id
    markers: [M*]
    outcome: {column: label, case: cancer, control: benign}
  - name: seldi-liver
    analysis: diagnosis
    data: seldi-liver/peaks.csv
    id: id
    markers: [M*]
    outcome: {column: label, case: cancer, control: control}
  - name: seldi-breast
    analysis: diagnosis
    format: spectra
    data: seldi-breast/samples.csv
    id: id
    qc: {column: label, value: QC}
    spectra:
      mass_range: [2000, 20000]
      window: 0.003
      min_fraction: 0.1
    outcome: {column: label, case: cancer, control: control}
  - name: ihc-liver
    analysis: prognosis
    data: ihc-liver/patients.csv
    id: id
    markers: [CXCL17*, CD*, Ki67]
    covariates: [Age, Tumorsize, Vascularinvasion]
    outcome: {time: OS, event: Death, horizon: 36, unit: months}
  - name: lung-shedden
    analysis: prognosis
    data: lung-shedden/patients.csv
    id: pid
    markers: [num_g_*]
    covariates: [num_age, fac_sex]
    outcome: {time: time, event: event, horizon: 5, unit: years}
  - name: lung-chen
    analysis: prognosis
    data: lung-chen/patients.csv
    id: id
    markers: ['*']
    split: {column: cohort, training: train}
    outcome: {time: time_months, event: event, horizon: 24, unit: months}
