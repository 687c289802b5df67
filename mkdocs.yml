site_name: weka-impute
site_dir: build/site
use_directory_urls: false  # so that the pages also open from a folder
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/site_hooks.py]
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
theme:
  name: readthedocs
  highlightjs: false  # it would come from another host
  navigation_depth: 2
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: null
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            show_signature_annotations: true
            separate_signature: true
            filters: ["!^_"]
            extensions: [docs/site_hooks.py:Examples]
nav:
  - Home: index.md
  - tutorial.md
  - Using it:
      [python.md, command-line.md, explorer.md, columns.md, evaluation.md, multiple-imputation.md, original-packages.md]
  - Methods: [methods.md, auto.md, rules.md, time-and-groups.md, irssi.md, mlp.md, studies.md]
  - Files: [csv-parquet.md, arff.md, other-formats.md, saved-models.md]
  - Large tables: [performance.md, limits.md, cluster.md, faults.md]
  - Reference: [options.md, api.md, architecture.md, CHANGELOG.md, sample-data.md]
