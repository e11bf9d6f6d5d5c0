site_name: sltsim
site_description: Estimate the learning coefficient (RLCT) of a Bayesian model by simulation
use_directory_urls: false  # links also work when the site is opened from disk

theme:
  name: readthedocs
  highlightjs: false  # Pygments highlights at build time, so pages load no remote script

nav:
  - index.md
  - concepts.md
  - Tutorials:
      - tutorial-model.md
      - tutorial-cubes.md
      - tutorial-sgld.md
  - User guide:
      - rlct.md
      - studies.md
      - models.md
      - model-classes.md
      - formulas.md
      - notebooks.md
      - families.md
      - results.md
      - output.md
      - clusters.md
      - select.md
  - Evidence:
      - trust.md
      - theory.md
      - atlas.md
      - papers.md
      - speed.md
  - Reference:
      - api.md

# With --strict, these warnings fail the build.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight:
      noclasses: true
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_section_style: list
            heading_level: 3
            members: false  # the methods of Regression and Density are internal
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false
