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
      - topography.md
      - running.md
      - experiments.md
      - ax-cpt.md
      - statistics.md
      - clusters.md
      - figures.md
      - analysis.md
      - net-view.md
      - live-view.md
      - spiking.md
      - closed-loop.md
      - files.md
      - pbwm.md
      - action-selection.md
      - hippocampus.md
      - deep-leabra.md
      - classifier.md
      - extending.md
  - Papers:
      - textbook.md
      - scenes.md
      - working-memory-tasks.md
      - chelian-pbwm.md
      - classic-pbwm.md
      - abl.md
      - pixels.md
  - Reference:
      - leabra.md
      - pbwm-model.md
      - cli.md
      - performance.md
      - architecture.md
      - api.md
