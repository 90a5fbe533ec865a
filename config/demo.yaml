# PhysioNet's two open demos, about 60 MB, downloaded once and checked against their checksums.
# For a copy that you hold, replace `demo: true` with `path: FOLDER, access: open`.
datasets:
  - {name: mimic_demo, source: mimic_iv, demo: true}
  - {name: eicu_demo, source: eicu, demo: true}
