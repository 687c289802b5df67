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
  name: material
  font: false  # it would come from another host
  features: [navigation.sections, navigation.footer, content.code.copy]
extra_css: [site.css]
markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}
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
            show_overloads: false
            inherited_members: [draw, iter_draws]
            separate_signature: true
            filters: ["!^_"]
            extensions: [docs/site_hooks.py:Docstrings]
nav:
  - Home: index.md
  - tutorial.md
  - Promises: promises.md
  - Using it:
      [command-line.md, python.md, explorer.md, columns.md, evaluation.md, multiple-imputation.md, original-packages.md]
  - Methods: [methods.md, auto.md, time-and-groups.md, rules.md, irssi.md, mlp.md, studies.md]
  - Files: [files.md, csv-parquet.md, arff.md, other-formats.md, saved-models.md]
  - Large tables: [performance.md, limits.md, cluster.md]
  - Reference: [options.md, api.md, faults.md, CHANGELOG.md, sample-data.md]
  - Contributing: [architecture.md, development.md]
