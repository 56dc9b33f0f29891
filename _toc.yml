format: jb-book
root: index # notebooks/index.py
parts:
  - chapters:
      - file: book/start
      - file: notebooks/primer
      - file: notebooks/ledger
  - caption: Soft labels
    chapters:
      - file: notebooks/soft_theory_decomposition
      - file: notebooks/soft_theory_risk
      - file: notebooks/soft_theory_hellinger
      - file: notebooks/soft_theory_generalisation
      - file: notebooks/soft_theory_weight
      - file: notebooks/soft_labels_live
      - file: notebooks/soft_labels_findings
  - caption: Calibrated multi-label classification
    chapters:
      - file: notebooks/cmll_theory_loss
      - file: notebooks/cmll_theory_properness
      - file: notebooks/cmll_theory_bounds
      - file: notebooks/cmll_theory_repair
      - file: notebooks/cmll_experiment_live
      - file: notebooks/cmll_findings
  - caption: Use it on your data
    chapters:
      - file: notebooks/use_audit
      - file: notebooks/use_soft_labels
      - file: notebooks/use_losses
      - file: notebooks/extend
  - caption: Teach it
    chapters:
      - file: notebooks/labs
      - file: docs/teaching
  - caption: Appendices
    chapters:
      - file: notebooks/soft_labels_appendix
      - file: notebooks/cmll_appendix
      - file: notebooks/how_claims_are_decided
  - caption: "Manual: your own data"
    chapters:
      - file: docs/audit
      - file: docs/soften
      - file: docs/losses
      - file: docs/files
  - caption: "Manual: the experiments"
    chapters:
      - file: docs/batch
      - file: docs/soft-labels
      - file: docs/human
      - file: docs/multilabel
      - file: docs/clusters
      - file: docs/records
      - file: docs/verdicts
  - caption: Reference
    chapters:
      - file: book/api
      - file: docs/performance
      - file: book/bibliography
  - caption: For maintainers
    chapters:
      - file: docs/architecture
      - file: docs/chapters
      - file: docs/ci
      - file: docs/publishing
