{% set project = load_file_data("../pyproject.toml", from_recipe_dir=True).project %}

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
    - python {{ project["requires-python"] }}
    - pip
    - setuptools >=77
  run:
    - python {{ project["requires-python"] }}
    {% for dependency in project.dependencies %}
    - {{ dependency | replace(">=", " >=") }}
    {% endfor %}
    - qiime2 >=2024.10
    - q2-types >=2024.10

test:
  imports:
    - q2_corrclass
    - qiime2.plugins.corrclass
  commands:
    - python -c "from qiime2.plugins.corrclass import actions; print(actions.clr)"

about:
  summary: {{ project.description }}
  license: {{ project.license }}
  license_file: LICENSE
