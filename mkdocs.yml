site_name: onlstm-capsule
site_dir: build/site
theme:
  name: readthedocs
  highlightjs: false
exclude_docs: tools/
hooks: [docs/tools/commands_page.py]
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
markdown_extensions: [tables, fenced_code, toc]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            heading_level: 3
nav:
  - index.md
  - For a site:
      - moderating.md
      - moderation-model.md
      - serving.md
      - operations.md
      - perspective.md
      - coral.md
      - adapting.md
      - predicting.md
      - files.md
      - exporting.md
      - performance.md
  - For research:
      - results.md
      - reproduction.md
      - architecture.md
      - text.md
      - training.md
      - corpora.md
      - studies.md
      - auditing.md
      - hub.md
  - Reference:
      - commands.md
      - api.md
