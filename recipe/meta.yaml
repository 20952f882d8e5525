package:
  name: q2-corrclass
  version: {{ load_file_regex(load_file="q2_corrclass/__init__.py", regex_pattern='__version__ = "(.+)"').group(1) }}

source:
  path: ..

build:
  noarch: python
  script: {{ PYTHON }} -m pip install . --no-deps --no-build-isolation -vv

requirements:
  host:
    - python >=3.10
    - pip
    - setuptools >=64
  run:
    - python >=3.10
    - biom-format >=2.1.15
    - jinja2 >=3.1
    - joblib >=1.3
    - networkx >=3.1
    - numpy >=1.26
    - pandas >=2.2
    - plotly >=5.20
    - psutil >=5.9
    - scikit-learn >=1.4
    - scipy >=1.13
    - statsmodels >=0.14
    - threadpoolctl >=3.1
    - tqdm >=4.60
    - qiime2 >=2024.10
    - q2-types >=2024.10

test:
  imports:
    - q2_corrclass
    - qiime2.plugins.corrclass
  commands:
    - python -c "from qiime2.plugins.corrclass import actions; print(actions.clr)"

about:
  summary: Sort microbiome samples into groups, by correlation structure and by biclusters
  license: BSD-3-Clause
  license_file: LICENSE
