# Built by `properlabels book`, which executes the notebooks with papermill into a staging folder first.
title: Proper Labels
author: The Proper Labels contributors
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [.venv, _build, README.md, benchmarks, lib, results, tests]

# Set the URL of the book's GitHub repository to get the repository, edit and Colab buttons.
repository:
  url: ""
  branch: main

execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

html:
  home_page_in_navbar: true

launch_buttons:
  binderhub_url: ""

sphinx:
  recursive_update: true
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx_exercise
    - sphinx_proof
    - sphinx-mathjax-offline
    - properlabels.book.sphinx_extension
  config:
    add_module_names: false # each section names its module
    autodoc_inherit_docstrings: false # or torch's boilerplate would be shown
    autodoc_preserve_defaults: true # a default's name, and not its repr
    autodoc_member_order: bysource
    autodoc_typehints: none # ArrayLike expands to several lines
    bibtex_reference_style: author_year
    copybutton_exclude: ".linenos, .gp, .go" # a copied example has no prompts or outputs
    html_css_files: [book.css, interactive/figures.css]
    html_js_files:
      - [book.js, { defer: defer }]
      - [interactive/controls.js, { defer: defer }]
      - [interactive/simplex.js, { defer: defer }]
      - [interactive/minimiser.js, { defer: defer }]
      - [interactive/noise-floor.js, { defer: defer }]
    html_static_path: [book/_static]
    html_theme_options:
      navbar_persistent: [] # the sidebar already has a search box
    myst_heading_anchors: 3
    napoleon_attr_annotations: false # an array's type would be longer than its description
    napoleon_use_ivar: true
    nb_merge_streams: true
    nb_render_markdown_format: myst
