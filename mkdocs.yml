site_name: neurosim
site_description: A fast, Emergent-style neural simulator with Leabra, PBWM and ABL
use_directory_urls: false  # the built site then opens from disk too
theme:
  name: readthedocs
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [build/wheel/unpacked]
          options:
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: true
            inherited_members: false
            heading_level: 3
            members_order: source
nav:
  - index.md
  - first-network.md
  - from-emergent.md
  - Guides:
      - networks.md
      - running.md
      - experiments.md
      - clusters.md
      - figures.md
      - net-view.md
      - spiking.md
      - closed-loop.md
      - files.md
      - pbwm.md
      - action-selection.md
      - classifier.md
      - extending.md
  - Papers:
      - scenes.md
      - working-memory-tasks.md
      - chelian-pbwm.md
      - classic-pbwm.md
      - abl.md
  - Reference:
      - leabra.md
      - pbwm-model.md
      - cli.md
      - performance.md
      - architecture.md
      - api.md
