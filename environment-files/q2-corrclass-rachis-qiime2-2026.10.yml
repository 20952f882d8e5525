channels:
  - https://packages.qiime2.org/qiime2/2026.10/qiime2/released
  - conda-forge
  - bioconda
dependencies:
  - rachis-qiime2
  - plotly
  - tqdm
  - pip
  - pip:
      - ..  # this checkout: pip runs in the folder of this file
